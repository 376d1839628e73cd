#!/bin/bash
# awkward-image.sh BASE REPOSITORY_URL: fills root/ and apt/ in the current folder.
set -euo pipefail
packages=(conntrack haproxy keepalived)

cp -a "$1" root
cp --remove-destination /etc/resolv.conf root/etc/resolv.conf
chroot root sh -ec "cd /tmp; apt-get -q update; apt-get -q download ${packages[*]}; dpkg --purge ${packages[*]}"
mkdir apt
for file in root/tmp/*.deb; do
  name=$(dpkg-deb --field "$file" Package).deb
  mv "$file" "apt/$name"
  dpkg-deb --field "apt/$name"
  printf 'Filename: %s\nSize: %s\nSHA256: %s\n\n' "$name" "$(stat -c %s "apt/$name")" "$(sha256sum <"apt/$name" | cut -c -64)"
done >apt/Packages
rm -rf root/var/lib/apt/lists/* root/etc/apt/sources.list.d/*
echo "deb [trusted=yes] $2 ./" >root/etc/apt/sources.list

cat >root/etc/systemd/system/faults.service <<'UNIT'
[Unit]
Description=Holds apt's locks for a minute, and keeps masters from reaching the API's address
After=cloud-init.service
Before=ssh.service

[Service]
ExecStartPre=sh -c 'case $(hostname) in *-master-*) iptables -A OUTPUT -d 10.0.200.10 -j DROP ;; esac'
ExecStart=python3 -c "import fcntl, time; locks = [open(path, 'w') for path in ('/var/lib/dpkg/lock-frontend', '/var/lib/apt/lists/lock')]; [fcntl.lockf(lock, fcntl.LOCK_EX) for lock in locks]; time.sleep(60)"

[Install]
WantedBy=cloud-init.target
UNIT
systemctl --root root enable faults.service
