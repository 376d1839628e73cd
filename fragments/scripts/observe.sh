# shellcheck shell=bash disable=SC2154
# Prints a machine's facts, one `key value` a line, and changes nothing.

observe_host() {
  local interface index
  # shellcheck source=/dev/null
  (. /etc/os-release && echo "distribution $ID" && echo "distributionVersion ${VERSION_ID:-}")
  echo "processor $(uname -m)"
  echo "container $(systemd-detect-virt --container)"
  echo "cpus $(nproc)"
  awk '$1 == "MemTotal:" { print "memoryMiB", int($2 / 1024) }' /proc/meminfo
  echo "machineId $(</etc/machine-id)"
  echo "bootId $(</proc/sys/kernel/random/boot_id)"
  echo "home $(login_home)"
  if [[ -e /sys/fs/cgroup/cgroup.controllers ]]; then echo cgroupVersion 2; else echo cgroupVersion 1; fi

  read -r index interface _ < <(ip -oneline -4 address show to "$1/32") || true
  echo "interface $interface"
  if [[ -f /run/systemd/netif/links/${index%:} ]]; then
    sed -n 's|^NETWORK_FILE=.*/|networkFile |p' "/run/systemd/netif/links/${index%:}"
  fi

  # Inside a pod, a resolver on loopback would be the cluster's DNS itself.
  if grep -qsE '^nameserver\s+127\.' /etc/resolv.conf && [[ -f /run/systemd/resolve/resolv.conf ]]; then
    echo resolvConf /run/systemd/resolve/resolv.conf
  else
    echo resolvConf /etc/resolv.conf
  fi

  if compgen -G "$etcd_data/member/wal/*.wal" >/dev/null; then echo hasEtcdData true; fi
  if [[ -f $marker ]]; then echo "marker $(<"$marker")"; fi
  if [[ -d $snapshots ]]; then find "$snapshots" -name '*.db' -printf 'lastSnapshot %f\n' | sort | tail -n 1; fi
  if [[ -f $snapshots/copied ]]; then echo "lastCopy $(<"$snapshots/copied")"; fi
}

is_intact() {
  local program
  sha256sum --status --check "$1/sums" 2>/dev/null || return
  while read -r program; do
    [[ -x $program && ! $program -nt $1/sums ]] || return
  done <"$1/programs"
}

observe_services() {
  local folder intact record
  for folder in "$records"/*/; do
    [[ -d $folder ]] || continue
    folder=${folder%/} intact=false record=
    if is_intact "$folder"; then intact=true; fi
    if [[ -s $folder/record ]]; then record=$(<"$folder/record"); fi
    echo "service ${folder##*/} $(systemctl is-active "${folder##*/}") $intact $record"
  done
}
