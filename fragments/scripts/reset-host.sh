#!/bin/bash
# Takes Flotilla's cluster off this host: its services, containers, data, interfaces and firewall rules.
set -euo pipefail
shopt -s nullglob
own=/var/lib/flotilla
# Some may be links, or disks of their own.
read -ra folders <<<'{{folders}}'
read -r _ pool name _ pods <$own/tenancy/claim || [[ -n ${pods:-} ]]
if [[ ${1:-} != --yes ]]; then
  read -r -p "This deletes $name, one of a cluster's $pool, with its containers and etcd data. Go on? [y/N] " answer
  [[ $answer == y* ]]
fi

# Installing HAProxy starts it, before Flotilla has a record of it.
if [[ $pool != minions.* ]]; then systemctl disable --quiet --now keepalived haproxy 2>/dev/null || true; fi
for service in kubelet kube-apiserver "$own"/services/*; do
  service=${service##*/}
  if [[ -d $own/services/$service && $service != containerd ]]; then systemctl disable --quiet --now "$service" 2>/dev/null || true; fi
done
# Containers and their shims outlive a stop of the runtime.
systemctl kill --signal KILL 'cri-containerd-*.scope' kubepods.slice containerd 2>/dev/null || true
systemctl disable --quiet --now containerd 2>/dev/null || true
systemctl stop kubepods.slice 2>/dev/null || true

# A volume that is still mounted would be emptied with its folder, so a failure here ends the script.
mounts() {
  findmnt --list --noheadings --output TARGET | sort -r | prefixes=$(realpath --canonicalize-missing "${folders[@]}") \
    awk 'BEGIN { count = split(ENVIRON["prefixes"], each, "\n") }
      { for (i = 1; i <= count; i++) if (index($0, each[i] "/") == 1 || /^\/run\/netns\/cni-/) { print; next } }'
}
while read -r mount; do umount --lazy "$mount" || true; done < <(mounts)
if [[ -n $(mounts) ]]; then echo "These are still mounted: $(mounts)" >&2 && exit 1; fi

for link in cni0 flannel.1 flannel0; do ip link delete $link 2>/dev/null || true; done
ip route flush root "$pods"
for tables in iptables ip6tables; do
  if rules=$("$tables-save" 2>/dev/null); then sed -E '/KUBE-|FLANNEL-|CNI-/d' <<<"$rules" | "$tables-restore"; fi
done

for folder in "$own"/services/*; do
  rm -f /etc/systemd/system/"${folder##*/}".service
  { cut -c 67- "$folder/sums" && cat "$folder/programs"; } 2>/dev/null | xargs -r -d '\n' rm -f || true
done
for folder in "${folders[@]}"; do
  if [[ -d $folder ]]; then find "$folder/" -xdev -mindepth 1 -delete && { rmdir "$folder" 2>/dev/null || true; }; fi
done
rm -f /run/netns/cni-* /var/lib/etcd.snapshot
if [[ -f /usr/local/share/ca-certificates/flotilla.crt ]]; then
  rm /usr/local/share/ca-certificates/flotilla.crt
  update-ca-certificates --fresh >/dev/null
fi
tar --extract --file $own/tenancy/saved.tar --directory /
systemctl daemon-reload
systemctl reset-failed
rm -r $own "$0"
