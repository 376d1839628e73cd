# shellcheck shell=bash
# A process that the local cloud starts holds a lock for as long as it lives, so no process id is ever trusted alone.

answer() {
  if "$@"; then echo yes; else echo no; fi
}

is_running() {
  [[ -f $1/lock ]] && ! flock --shared --nonblock "$1/lock" true
}

# detach NAME FOLDER COMMAND...: runs a command that outlives this one, and the login session too.
detach() {
  local name=$1 folder=$2
  shift 2
  # shellcheck disable=SC2016
  local command=(bash -c 'cd "$0" && exec 8>lock >>log 2>&1 && flock --wait 2 8 && echo $$ >pid && exec "$@"' "$folder" "$@")
  rm -f "$folder/pid"
  if [[ -d /run/systemd/system ]]; then
    # Pods can ignore SIGTERM, so without KillMode a machine would hold up the host's shutdown.
    systemd-run --quiet --collect --unit "$name" --description "$name" --property Delegate=yes --property TasksMax=infinity \
      --property KillMode=mixed -- "${command[@]//\$/\$\$}"
  else
    env --ignore-environment PATH="$PATH" setsid --fork "${command[@]}" </dev/null &>/dev/null
  fi
  await_start "$folder" test -s "$folder/pid"
}

# await_start FOLDER CONDITION...
await_start() {
  local deadline=$((SECONDS + 30))
  until "${@:2}"; do
    if ((SECONDS > deadline)) || { [[ -s $1/pid ]] && ! is_running "$1"; }; then
      echo "${1##*/} did not start: $(tail -n 15 "$1/log")" >&2
      return 1
    fi
    sleep 0.05
  done
}

# await_end FOLDER ACTION...: repeats the action until the folder's process has ended.
await_end() {
  local deadline=$((SECONDS + 120))
  while is_running "$1"; do
    "${@:2}" 2>/dev/null || true
    if ((SECONDS > deadline)); then echo "${1##*/} did not stop" >&2 && return 1; fi
    sleep 0.05
  done
}

kill_process() {
  pkill --pidfile "$1/pid"
}

stop_process() {
  await_end "$1" kill_process "$1"
}

power_on() {
  if is_running "$1"; then return; fi
  rm -f "$1/off" "$1/seed/booted"
  detach "flotilla-${1##*/}" "$1" ./supervise.sh
  await_start "$1" test -e "$1/seed/booted"
}

kill_init() {
  pkill -KILL --parent "$(cat "$1/nspawn.pid")"
}

# Pulls the plug: killing a machine's init takes all its processes with it.
power_off() {
  touch "$1/off"
  await_end "$1" kill_init "$1"
  remove_cgroups "$1"
}

remove_cgroups() {
  local cgroup deadline=$((SECONDS + 30))
  [[ -f $1/cgroups ]] || return 0
  while read -r cgroup; do
    while [[ -d $cgroup ]] && ! find "$cgroup" -depth -type d -delete 2>/dev/null; do
      if ((SECONDS > deadline)); then echo "$cgroup is still in use" >&2 && return 1; fi
      sleep 0.1
    done
  done <"$1/cgroups"
  rm -f "$1/cgroups"
}

delete_machine() {
  if [[ -d $1 ]]; then power_off "$1"; fi
  rm -rf --one-file-system "$1"
}
