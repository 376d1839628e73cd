#!/bin/bash
# Hands the subnet and MTU that flannel settled on to the bridge plugin.
set -euo pipefail
# shellcheck source=/dev/null
. /run/flannel/subnet.env

gateway=${FLANNEL_SUBNET%/*}
subnet=${gateway%.*}.$((${gateway##*.} - 1))/${FLANNEL_SUBNET#*/}

# A Node that registers anew can get another subnet, and the plugin refuses a bridge with the old one.
if [[ -d /sys/class/net/cni0 && -z $(ip -oneline address show dev cni0 to "$gateway/32") ]]; then ip link delete cni0; fi

# Some network cards corrupt the checksums of VXLAN packets.
if [[ -d /sys/class/net/flannel.1 ]]; then ethtool --offload flannel.1 tx-checksum-ip-generic off >/dev/null; fi

mkdir -p /etc/cni/net.d
sed "s|@subnet@|$subnet|; s|\"@mtu@\"|$FLANNEL_MTU|" /etc/kubernetes/flannel/cni.json >/etc/cni/net.d/.flannel
mv /etc/cni/net.d/.flannel /etc/cni/net.d/10-flannel.conflist
