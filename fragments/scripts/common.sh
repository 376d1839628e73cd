# shellcheck shell=bash
# Sent ahead of every other script.
export records=/var/lib/flotilla/services marker=/var/lib/flotilla/etcd-initialised
export etcd_data=/var/lib/etcd snapshots=/var/lib/etcd-snapshots

fail() {
  printf '%s\n' "$@" >&2
  exit 1
}

# Waits for whatever an interrupted run left running.
lock() {
  exec 9>/run/flotilla.lock
  flock 9
}

# Sleeps between two looks. The write ends the script once nobody is listening.
pause() {
  printf ' '
  sleep "$1"
}

# put_file PATH OWNER MODE CONTENT
put_file() {
  printf %s "$4" | install -D --owner "$2" --group "$2" --mode "$3" /dev/stdin "$1.new"
  mv "$1.new" "$1"
}

login_home() {
  getent passwd "${SUDO_USER:-root}" | cut -d: -f6
}
