#!/bin/bash
# Mounts the machine's volume as container storage. Only a blank disk is ever formatted.
set -euo pipefail
patterns='{{devices}}'
label=flotilla-data

is_blank() {
  [[ -z $(wipefs --noheadings "$1") ]] && cmp --silent --bytes 1048576 "$1" /dev/zero
}

find_volume() {
  local device
  for device in $patterns; do
    [[ -b $device ]] || continue
    if is_blank "$device"; then mkfs.ext4 -q -L $label -E lazy_journal_init=1 "$device" >&2; fi
    if [[ $(blkid --probe --output value --match-tag LABEL "$device") == "$label" ]]; then
      echo "$device"
      return
    fi
  done
  return 1
}

# Some clouds attach a volume only after the machine has started.
until device=$(find_volume); do
  if ((SECONDS > 300)); then
    echo "no blank volume appeared among $patterns" >&2
    exit 1
  fi
  sleep 1
done

# Where udev runs, device names can change between boots. A unit, unlike an fstab line, also works where it does not.
if [[ -d /run/udev/data ]]; then device=/dev/disk/by-label/$label; fi
cat >/etc/systemd/system/var-lib-containerd.mount <<UNIT
[Mount]
What=$device
Where=/var/lib/containerd
Type=ext4
Options=noatime

[Install]
WantedBy=multi-user.target
UNIT
systemctl enable --quiet --no-reload var-lib-containerd.mount
systemctl start var-lib-containerd.mount
