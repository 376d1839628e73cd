#!/bin/bash
# Runs at every boot, before the kubelet.
set -euo pipefail

grep -qw overlay /proc/filesystems || modprobe overlay
[[ -d /proc/sys/net/bridge ]] || modprobe br_netfilter
# kube-proxy starts by sizing this table, and nothing but a firewall rule would load it.
[[ -e /proc/sys/net/netfilter/nf_conntrack_max ]] || modprobe nf_conntrack
sysctl --quiet --load /etc/sysctl.d/90-flotilla.conf
if (($(wc -l </proc/swaps) > 1)); then swapoff --all; fi
