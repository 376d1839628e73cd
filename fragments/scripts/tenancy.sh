# shellcheck shell=bash
# Takes a host that the user already has, and gives it back.
tenancy=/var/lib/flotilla/tenancy
reset=/usr/local/sbin/flotilla-reset

# inspect FOLDER...
inspect() {
  local name
  echo "time $(date +%s)"
  echo "machineId $(</etc/machine-id)"
  ip -oneline -4 address show scope global | awk '{ sub("/.*", "", $4); print "address", $4 }'
  ip -4 route show type unicast | awk '$1 != "default" { print "route", $1 ($1 ~ "/" ? "" : "/32") }'
  ss --no-header --listening --tcp --numeric | awk '{ sub(".*:", "", $4); print "listening", $4 }'
  for name in containerd docker crio kubelet etcd haproxy keepalived; do
    if systemctl is-active --quiet $name; then echo "occupant $name.service"; fi
  done
  for name; do
    if [[ -d $name && -n $(find "$name/" -type f -print -quit) ]]; then echo "occupant $name"; fi
  done
  if [[ -f $tenancy/claim ]]; then echo "claim $(<$tenancy/claim)" && find $tenancy/holders -type f -printf 'holder %f\n'; fi
}

# holder_of ADDRESS: prints the MAC address of any neighbour that has it.
holder_of() {
  [[ $(ip route get "$1" 2>&1) == "$1 dev "* ]] || return 0
  ip neighbour flush to "$1"
  echo >"/dev/udp/$1/9"
  sleep 1
  ip neighbour show to "$1" nud reachable | awk '{ print $5 }'
}

# claim RECORD HOLDER TOKEN RESET_SCRIPT
claim() {
  if [[ -f $tenancy/claim ]]; then
    [[ $(<$tenancy/claim) == "$1" ]] || fail "another cluster has just taken it"
  else
    mkdir -p $tenancy
    # Files of the host's own that Flotilla may write over.
    tar --create --ignore-failed-read --file $tenancy/saved.tar /etc/haproxy/haproxy.cfg /etc/keepalived/keepalived.conf \
      /etc/containerd/config.toml /opt/cni/bin /usr/local/bin/{etcd,kube,containerd,ctr,runc,flannel}* \
      "$(login_home)/.ssh/authorized_keys2" 2>/dev/null
  fi
  put_file $reset root 755 "$4"
  put_file "$tenancy/holders/$2" root 644 "$3"
  put_file $tenancy/claim root 644 "$1"
  sync $reset $tenancy/* "$tenancy/holders/$2"
}

# let_go HOLDER TOKEN: the host is cleaned when its last holder goes.
let_go() {
  [[ $(cat "$tenancy/holders/$1" 2>/dev/null) == "$2" ]] || return 0
  if [[ $(ls $tenancy/holders) == "$1" ]]; then $reset --yes; else rm "$tenancy/holders/$1"; fi
}
