# shellcheck shell=bash

# build_image FOLDER SUITE SCRIPT [PACKAGE...]: what a cloud image has, less the kernel. The script is given its root.
build_image() {
  local packages=(systemd-sysv systemd-resolved dbus cloud-init openssh-server sudo e2fsprogs iproute2 "${@:4}") log
  if [[ -d $1 ]]; then return; fi
  rm -rf --one-file-system "$1.new"
  # shellcheck disable=SC2016
  log=$(script=$3 unshare --mount mmdebstrap --mode root --variant minbase --include "${packages[*]}" --dpkgopt force-unsafe-io \
    --dpkgopt 'path-exclude=/usr/share/doc/*' --dpkgopt 'path-exclude=/usr/share/man/*' \
    --dpkgopt 'path-exclude=/usr/share/locale/*' --customize-hook 'bash -c "$script" script "$1"' \
    "$2" "$1.new" 2>&1) || { tail -n 15 <<<"$log" >&2 && return 1; }
  rm -f "$1.new"/etc/{hostname,ssh/ssh_host_*} "$1.new/var/lib/dbus/machine-id"
  : >"$1.new/etc/machine-id"
  echo "127.0.0.1 localhost" >"$1.new/etc/hosts"
  mv "$1.new" "$1"
}

# image_is_used NETWORK_FOLDER IMAGE
image_is_used() {
  [[ -n $(find "$1/machines" -maxdepth 2 -name image -lname "$2" 2>/dev/null) ]]
}
