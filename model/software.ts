import { type ArtifactName, artifactNames } from "./artifacts";
import { balancersOf, type Machine, type Role, type Roster } from "./cluster";

const masterArtifacts: ArtifactName[] = ["etcd", "kube-apiserver", "kube-controller-manager", "kube-scheduler"];

/** What a machine downloads. */
export function artifactsOf(role: Role, cni: "flannel" | "none"): ArtifactName[] {
  if (role === "balancer") return [];
  return artifactNames.filter(
    (name) => (role === "master" || !masterArtifacts.includes(name)) && (cni === "flannel" || name !== "flannel"),
  );
}

export const packages = {
  all: ["ca-certificates", "curl", "iproute2", "iptables", "openssl", "time-daemon"],
  node: ["apparmor", "conntrack", "ethtool", "kmod", "libseccomp2", "procps"],
  balancer: ["haproxy", "keepalived"],
};

/** What a machine takes from its distribution. */
export function packagesOf(machine: Machine, pool: Pick<Roster, "machines" | "settings">): string[] {
  const balances = balancersOf(pool).some(({ name }) => name === machine.name);
  return [
    ...packages.all,
    ...(machine.role === "balancer" ? [] : packages.node),
    ...(balances ? packages.balancer : []),
  ];
}
