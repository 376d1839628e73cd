#!/bin/bash
# Runs one machine from the current folder, and starts it again when it reboots.
set -euo pipefail
# shellcheck source=fragments/local/power.sh
. ./power.sh
name=${PWD##*/}
cgroups=/sys/fs/cgroup

enter() {
  echo "$1" >>cgroups
  echo $$ >"$1/cgroup.procs"
}

# Each hierarchy gets a child of the cgroup that we were started in, so that its limits still hold.
enter_cgroups_v1() {
  local controllers path parent
  while IFS=: read -r _ controllers path; do
    controllers=${controllers:-unified}
    parent=$cgroups/${controllers#name=}${path%/}
    [[ -d $parent ]] || continue
    mkdir -p "$parent/flotilla-$name"
    if [[ $controllers == cpuset ]]; then
      cp "$parent"/cpuset.{cpus,mems} "$parent/flotilla-$name/"
      echo 1 >"$parent/flotilla-$name/cgroup.clone_children"
    fi
    enter "$parent/flotilla-$name"
  done <<<"$(</proc/self/cgroup)"
}

# A cgroup hands controllers down only while it has no process, so the supervisor moves out of its unit's own.
prepare_cgroups_v2() {
  if [[ -d /run/systemd/system ]]; then
    cgroups+=$(cut -d: -f3 /proc/self/cgroup)
    mkdir -p "$cgroups/supervisor"
    echo $$ >"$cgroups/supervisor/cgroup.procs"
  fi
  sed -E 's/\S+/+&/g' "$cgroups/cgroup.controllers" >"$cgroups/cgroup.subtree_control"
  export parent_cgroup=$cgroups
}

# This runs in a mount namespace of its own, so nothing that it mounts is ever seen on the host.
boot() {
  local storage=(--bind "$PWD/containerd:/var/lib/containerd") device
  echo $$ >nspawn.pid
  if [[ -v parent_cgroup ]]; then
    mkdir -p "$parent_cgroup/flotilla-$name"
    enter "$parent_cgroup/flotilla-$name"
    export SYSTEMD_NSPAWN_UNIFIED_HIERARCHY=1
  else
    enter_cgroups_v1
    export SYSTEMD_NSPAWN_UNIFIED_HIERARCHY=0
  fi

  mkdir -p upper work root containerd kubelet
  mount -t tmpfs tmpfs /run
  mount -t overlay overlay -o lowerdir=image,upperdir=upper,workdir=work root
  if [[ -f volume ]]; then
    # Detached while it is open, the device goes away with the machine however that ends.
    device=$(losetup --find --show volume)
    exec 7<"$device"
    losetup --detach "$device"
    storage=(--bind "$device:/dev/vdb")
  fi
  exec systemd-nspawn --quiet --directory root --machine "$name" --register no --keep-unit --console pipe \
    --network-bridge bridge0 --resolv-conf off --timezone off --link-journal no --kill-signal SIGRTMIN+3 \
    --system-call-filter '@keyring bpf' --bind "$PWD/seed:/var/lib/cloud/seed/nocloud" \
    --bind "$PWD/kubelet:/var/lib/kubelet" "${storage[@]}" /var/lib/cloud/seed/nocloud/init.sh
}

if [[ ${1:-} == boot ]]; then boot; fi

if [[ -e $cgroups/cgroup.controllers ]]; then prepare_cgroups_v2; fi
rebooting=133
status=$rebooting
while ((status == rebooting)) && [[ ! -e off ]]; do
  remove_cgroups .
  status=0
  nsenter --net=../../netns unshare --mount --propagation private ./supervise.sh boot || status=$?
  rm -f nspawn.pid
done
remove_cgroups .
