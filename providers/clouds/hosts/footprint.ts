// What a cluster takes on a host. Preflight wants it free, and only so may cleaning empty it.
import { filled } from "../../../fragments/load";
import { ports } from "../../../model/addresses";
import type { Role } from "../../../model/cluster";

export const folders = [
  ...[
    "etcd",
    "etcd.aside",
    "etcd.staged",
    "etcd-snapshots",
    "kubelet",
    "containerd",
    "cni",
    "kube-controller-manager",
  ].map((name) => `/var/lib/${name}`),
  ...["pods", "containers", "kube-apiserver"].map((name) => `/var/log/${name}`),
  ...["/etc/kubernetes", "/etc/cni/net.d", "/opt/flotilla", "/run/containerd", "/run/flannel", "/run/cni"],
];

const nodePorts = [10248, 10249, ports.kubelet, 10256];

export const portsOf: Record<Role, number[]> = {
  balancer: [ports.api],
  minion: nodePorts,
  master: [ports.etcdClient, ports.etcdPeer, ports.api, 10257, 10259, ...nodePorts],
};

export const resetScript = (): string => filled("scripts/reset-host.sh", { folders: folders.join(" ") });
