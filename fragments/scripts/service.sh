# shellcheck shell=bash disable=SC2154
# A service has no record while it is being changed, so an interrupted change is always made again.

# Debian's SysV hooks would reload systemd several times for each service.
export SYSTEMCTL_SKIP_SYSV=1

begin_change() {
  mkdir -p "$records/$1"
  rm -f "$records/$1/record"
}

add_user() {
  id "$1" &>/dev/null || systemd-sysusers --inline "u $1" 2>/dev/null
}

# put_program PATH SUM MEMBER
put_program() {
  local source=/opt/flotilla/$2/$3
  [[ ! $1 -ef $source ]] || return 0
  mkdir -p "${1%/*}"
  ln -f "$source" "$1.new" 2>/dev/null || cp "$source" "$1.new"
  mv "$1.new" "$1"
}

remove_files() {
  rm -f "$@"
}

load_units() {
  if [[ $(systemctl show --value --property NeedDaemonReload "$@") == *yes* ]]; then systemctl daemon-reload; fi
}

stop_services() {
  local service
  for service; do
    # A unit that was never installed is as stopped as it can be.
    systemctl stop "$service" 2>/dev/null || ! systemctl is-active --quiet "$service"
  done
}

start_services() {
  systemctl reset-failed "$@" 2>/dev/null || true
  systemctl start --no-block "$@"
}

reload_service() {
  systemctl reload-or-restart "$1" || fail_with_log "$1" "did not take its new settings"
}

fail_with_log() {
  fail "$1 $2. The end of its log:" "$(show_log "$1")"
}

# await_service NAME SECONDS [PROBE...]
await_service() {
  local deadline=$((SECONDS + $2)) state
  while true; do
    state=$(systemctl show --property ActiveState,NRestarts "$1")
    if [[ $state == *ActiveState=active* ]] && "${@:3}" &>/dev/null; then return; fi
    if [[ $state == *ActiveState=failed* || $state =~ NRestarts=([3-9]|[0-9]{2}) ]]; then fail_with_log "$1" "keeps failing"; fi
    if ((SECONDS > deadline)); then fail_with_log "$1" "was not healthy within $2 s"; fi
    pause 0.2
  done
}

# finish_change NAME RECORD PROGRAMS FILE...
finish_change() {
  local folder=$records/$1
  systemctl enable --quiet --no-reload "$1" 2>/dev/null
  printf %s "$3" >"$folder/programs"
  sha256sum "${@:4}" >"$folder/sums"
  sync "${@:4}"
  put_file "$folder/record" root 644 "$2"
}

remove_service() {
  systemctl disable --quiet --now "$1" 2>/dev/null
  rm -rf "${records:?}/$1"
}

show_log() {
  journalctl --unit "$1" --lines 15 --output cat --no-pager | cut -c -400
}

# release_address ADDRESS PORT: new connections wait a moment for the next balancer, and requests under way finish here.
release_address() {
  [[ -n $(ip -oneline address show to "$1/32") ]] || return 0
  rule=(INPUT --destination "$1" --protocol tcp --dport "$2" --syn --jump DROP)
  iptables --wait --insert "${rule[@]}"
  trap 'iptables --wait --delete "${rule[@]}"' EXIT
  sleep 1
  stop_services haproxy keepalived
}

take_snapshot() {
  systemctl start flotilla-backup.service || fail_with_log flotilla-backup "failed"
}
