# shellcheck shell=bash
# A network is a bridge in a namespace of its own, out of reach of the host's firewall, with one link to the host.

inside() {
  nsenter --net="$1/netns" "${@:2}"
}

host_link() {
  echo "flt-${1##*/}"
}

# claim_range FOLDER RANGE: fails if another network holds the range.
claim_range() {
  exec 6</var/lib
  flock 6
  if grep -sxFl "$2" "${1%/*}"/*/cidr | grep -qvxF "$1/cidr"; then return 1; fi
  install -d -m 700 "${1%/*}" "$1"
  printf %s "$2" >"$1/cidr"
}

network_is_up() {
  mountpoint --quiet "$1/netns" && [[ $(ip -oneline link show "$(host_link "$1")" 2>/dev/null) == *[\<,]UP* ]]
}

create_bridge() {
  touch "$1/netns"
  unshare --net="$1/netns" true
  inside "$1" sysctl --quiet --ignore net.ipv4.ip_forward=1 net.ipv6.conf.default.disable_ipv6=1 \
    net.ipv4.conf.all.send_redirects=0 net.ipv4.conf.default.send_redirects=0 net.bridge.bridge-nf-call-iptables=0
  inside "$1" ip link add bridge0 address 02:f1:00:00:00:01 up type bridge
}

# create_network FOLDER GATEWAY HOST_ADDRESS MTU
create_network() {
  local link
  link=$(host_link "$1")
  if network_is_up "$1"; then return; fi
  remove_namespace "$1"
  # Machines cannot load modules. Where these are built in, there may be no modprobe.
  modprobe --all overlay br_netfilter vxlan nf_tables nf_conntrack loop tun 2>/dev/null || true
  # All machines draw on the host's allowance. A node takes 14 or more, and the kernel's default is 128.
  if (($(sysctl --values fs.inotify.max_user_instances) < 1024)); then sysctl --quiet fs.inotify.max_user_instances=1024 || true; fi

  create_bridge "$1"
  ip link add "$link" mtu "$4" type veth peer name host mtu "$4" netns "$1/netns"
  inside "$1" ip -batch - <<BATCH
link set lo up
address add $2 dev bridge0
link set host master bridge0 up
BATCH
  ip address add "$3" dev "$link"
  ip link set "$link" up
}

# route_to_host FOLDER HOST_ADDRESS RANGE...
route_to_host() {
  local range
  inside "$1" ip route flush via "$2"
  for range in "${@:3}"; do inside "$1" ip route add "$range" via "$2"; done
}

uplink_is_up() {
  is_running "$1/uplink"
}

# start_uplink FOLDER GATEWAY: connections leave as the host's own, so its firewall and forwarding stay as they are.
start_uplink() {
  if uplink_is_up "$1"; then return; fi
  inside "$1" nft --file - <<RULES
flush ruleset
table ip uplink {
  chain prerouting {
    type nat hook prerouting priority dstnat
    ip daddr $2 meta l4proto { tcp, udp } th dport 53 dnat to 192.0.0.3
  }
  chain forward {
    type filter hook forward priority filter
    ip daddr 169.254.0.0/16 reject
  }
  chain postrouting {
    type nat hook postrouting priority srcnat
    oifname uplink masquerade
  }
}
RULES
  mkdir -p "$1/uplink"
  detach "flotilla-uplink-${1##*/}" "$1/uplink" slirp4netns --configure --cidr 192.0.0.0/25 --disable-host-loopback \
    --netns-type path "$1/netns" uplink
  await_start "$1/uplink" has_default_route "$1"
}

has_default_route() {
  [[ -n $(inside "$1" ip route show default) ]]
}

stop_uplink() {
  stop_process "$1/uplink"
}

remove_namespace() {
  stop_uplink "$1"
  ip link delete "$(host_link "$1")" 2>/dev/null || true
  if mountpoint --quiet "$1/netns"; then umount --lazy "$1/netns"; fi
  rm -f "$1/netns"
}

# Machines that an interrupted run left behind go too.
delete_network() {
  local machine
  for machine in "$1"/machines/*; do delete_machine "$machine"; done
  remove_namespace "$1"
  rm -rf --one-file-system "$1"
  rmdir "${1%/*}" 2>/dev/null || true
}
