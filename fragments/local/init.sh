#!/bin/bash
# A machine's first process. It makes a container look enough like a server, then becomes systemd.
set -euo pipefail
seed=${0%/*}

if [[ ! -e /etc/cloud/cloud.cfg.d/99-flotilla-local.cfg ]]; then
  install -D -m 644 "$seed/host0.network" /etc/systemd/network/10-host0.network
  ln -sf /run/systemd/resolve/stub-resolv.conf /etc/resolv.conf
  for unit in systemd-{sysctl,modules-load,binfmt,pstore}.service console-getty.service {fstrim,e2scrub_all,apt-daily,apt-daily-upgrade}.timer; do
    ln -sf /dev/null "/etc/systemd/system/$unit"
  done
  systemctl --root / --quiet enable systemd-networkd systemd-resolved
  install -m 644 "$seed/cloud.cfg" /etc/cloud/cloud.cfg.d/99-flotilla-local.cfg
fi

# The cgroup namespace is rooted at this machine's own subtree, so this opens up nothing else.
awk '$3 == "cgroup" { print $2 }' /proc/mounts | xargs -r -n 1 mount -o remount,bind,rw

# The kubelet insists on these values and on having no swap, but they are the host's. It is shown plain files.
show() {
  echo "$2" >"/run/shown/${1##*/}"
  mount --bind "/run/shown/${1##*/}" "$1"
}
mkdir /run/shown
show /proc/sys/vm/overcommit_memory 1
show /proc/sys/vm/panic_on_oom 0
show /proc/sys/kernel/panic 10
show /proc/sys/kernel/panic_on_oops 1
show /proc/sys/kernel/keys/root_maxkeys 1000000
show /proc/sys/kernel/keys/root_maxbytes 25000000
if [[ -e /proc/swaps ]]; then show /proc/swaps "$(head -n 1 /proc/swaps)"; fi
ln -sf /dev/null /dev/kmsg

touch "$seed/booted"
exec /lib/systemd/systemd
