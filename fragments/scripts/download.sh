# shellcheck shell=bash
# Artifacts are kept by their sum. A folder gets that name only once its contents are verified.
store=/opt/flotilla
trusted=/usr/local/share/ca-certificates/flotilla.crt
downloads=()

# An update that fetches nothing still succeeds, and then every package seems not to exist.
explain_apt() {
  if grep -m 3 '^W: Failed to fetch' <<<"$1"; then
    echo "The machine cannot reach its package sources. On the local cloud, that takes local.uplink."
  else
    tail -n 10 <<<"$1"
  fi
}

# run_apt ARGUMENT...: waits out unattended upgrades, which often hold the lock at first boot.
run_apt() {
  export DEBIAN_FRONTEND=noninteractive NEEDRESTART_SUSPEND=1
  local apt=(apt-get --quiet --yes --option Acquire::Retries=2 --option Dpkg::Options::=--force-confold) failures=0 log
  until log=$({ dpkg --configure --pending && "${apt[@]}" update && "${apt[@]}" "$@"; } 2>&1); do
    if [[ ! $log =~ (get|acquire).*\ lock|lock\ was\ locked|locked\ by ]]; then failures=$((failures + 1)); fi
    if ((failures == 3 || SECONDS > 900)); then fail "apt-get $* failed:" "$(explain_apt "$log")"; fi
    pause 2
  done
}

install_packages() {
  local installed package missing=()
  installed=$(dpkg-query --show --showformat '${db:Status-Abbrev} ${Package} ${Provides}\n' | grep '^.i ' | tr ',\n' '  ')
  for package; do
    # Any time daemon will do.
    if [[ $installed != *" $package "* ]]; then missing+=("${package/time-daemon/systemd-timesyncd}"); fi
  done
  ((${#missing[@]} > 0)) || return 0
  echo "note installed ${missing[*]}"
  run_apt install --no-install-recommends "${missing[@]}"
}

# attempt URL SUM FILE [CURL_OPTION...]: prints the reason if it fails.
attempt() {
  local sum
  curl --fail --silent --show-error --location --globoff --connect-timeout 5 --speed-limit 10240 --speed-time 8 \
    --max-filesize 2G --output "$3" "${@:4}" --url "$1" 2>&1 || return
  sum=$(openssl dgst -sha256 -r "$3")
  [[ ${sum%% *} == "$2" ]] || { echo "its SHA-256 is ${sum%% *}, not $2" && return 1; }
}

# unpack FOLDER NAME MEMBERS
unpack() {
  if [[ -n $3 ]]; then
    # shellcheck disable=SC2086
    tar --extract --gzip --file "$1/download" --directory "$1" --no-same-owner --no-anchored --touch --transform 's|.*/||' $3
    rm "$1/download"
  else
    mv "$1/download" "$1/$2"
  fi
  chmod 755 "$1" "$1"/*
  sync "$1"/*
}

fetch_now() {
  local name=$1 sum=$2 members=$3 work=$store/$2.partial url reason reasons=() retry=()
  shift 3
  mkdir -p "$work"
  for url; do
    # Only the last source is worth a second try.
    if [[ $url == "${*: -1}" ]]; then retry=(--retry 2); fi
    if reason=$(attempt "$url" "$sum" "$work/download" "${retry[@]}"); then
      unpack "$work" "$name" "$members"
      mv --no-target-directory "$work" "$store/$sum"
      if ((${#reasons[@]} > 0)); then echo "note $name came from $url, after:${reasons[*]}"; fi
      return
    fi
    reasons+=(" $url: ${reason##*$'\n'}")
  done
  fail "no source has $name:" "${reasons[@]}"
}

# fetch NAME SUM MEMBERS URL...
fetch() {
  [[ ! -d $store/$2 ]] || return 0
  fetch_now "$@" &
  downloads+=($!)
}

await_downloads() {
  local download status=0
  for download in "${downloads[@]}"; do wait "$download" || status=1; done
  return $status
}

# Installed programs are links or copies of their own, so this takes nothing from a running service.
keep_only() {
  local folder
  for folder in "$store"/*; do
    if [[ " $* " != *" ${folder##*/} "* ]]; then rm -rf "$folder"; fi
  done
}

# trust PEM: with none, those that were trusted before no longer are.
trust() {
  [[ $(cat "$trusted" 2>/dev/null) != "${1%$'\n'}" ]] || return 0
  if [[ -n $1 ]]; then put_file "$trusted" root 644 "$1"; else rm "$trusted"; fi
  # Where this is missing, installing it takes the file in.
  if command -v update-ca-certificates; then update-ca-certificates --fresh || { rm -f "$trusted" && return 1; }; fi >/dev/null
}
