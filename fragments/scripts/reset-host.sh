#!/bin/bash
# Takes Flotilla's cluster off this host: its services, containers, data, interfaces and firewall rules.
set -euo pipefail
shopt -s nullglob
own=/var/lib/flotilla
read -r _ pool name _ pods <$own/tenancy/claim || [[ -n ${pods:-} ]]
if [[ ${1:-} != --yes ]]; then
  read -r -p "This deletes $name, one of a cluster's $pool, with its containers and etcd data. Go on? [y/N] " answer
  [[ $answer == y* ]]
fi

for service in keepalived kubelet kube-apiserver "$own"/services/*; do
  service=${service##*/}
  if [[ -d $own/services/$service && $service != containerd ]]; then systemctl disable --quiet --now "$service" 2>/dev/null || true; fi
done
# Containers and their shims outlive a stop of the runtime.
systemctl kill --signal KILL 'cri-containerd-*.scope' kubepods.slice containerd 2>/dev/null || true
systemctl disable --quiet --now containerd 2>/dev/null || true
systemctl stop kubepods.slice 2>/dev/null || true

# A volume that is still mounted would be emptied with its folder, so a failure here ends the script.
mounts() {
  findmnt --list --noheadings --output TARGET | grep -E '^(/var/lib/(kubelet|containerd)/|/run/containerd/|/run/netns/cni-)' | sort -r
}
while read -r mount; do umount --lazy "$mount" || true; done < <(mounts)
if mounts >&2; then echo "These are still mounted" >&2 && exit 1; fi

for link in cni0 flannel.1 flannel0; do ip link delete $link 2>/dev/null || true; done
ip route flush root "$pods"
for tables in iptables ip6tables; do
  if rules=$("$tables-save" 2>/dev/null); then sed -E '/KUBE-|FLANNEL-|CNI-/d' <<<"$rules" | "$tables-restore"; fi
done

for folder in "$own"/services/*; do
  rm -f /etc/systemd/system/"${folder##*/}".service
  { cut -c 67- "$folder/sums" && cat "$folder/programs"; } 2>/dev/null | xargs -r -d '\n' rm -f || true
done
# Some of these may be disks of their own.
for folder in /var/lib/{etcd,etcd.*,etcd-snapshots,kubelet,containerd,cni,kube-controller-manager} /etc/{kubernetes,containerd,cni/net.d} \
  /opt/{flotilla,containerd} /run/{containerd,flannel,cni,netns/cni-*} /var/log/{pods,containers,kube-apiserver}; do
  [[ -e $folder ]] || continue
  find "$folder/" -xdev -mindepth 1 -delete 2>/dev/null || true
  rm -d "$folder" 2>/dev/null || true
done
if [[ -f /usr/local/share/ca-certificates/flotilla.crt ]]; then
  rm /usr/local/share/ca-certificates/flotilla.crt
  update-ca-certificates --fresh >/dev/null
fi
tar --extract --file $own/tenancy/saved.tar --directory /
systemctl daemon-reload
systemctl reset-failed
rm -r $own "$0"
