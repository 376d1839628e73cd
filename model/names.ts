export const clusterDomain = "cluster.local";

/** The account that Flotilla logs in to. */
export const sshUser = "flotilla";

/** Bound to cluster-admin. Unlike `system:masters`, the binding can be revoked. */
export const adminGroup = "flotilla:admins";

export const nodeLabels = {
  /** Identifies the pool that may drain and remove the Node. */
  owner: "flotilla/owner",
  pool: "flotilla/pool",
  region: "topology.kubernetes.io/region",
  zone: "topology.kubernetes.io/zone",
  master: "node-role.kubernetes.io/control-plane",
} as const;

export const backupTimer = "flotilla-backup.timer";

export const etcdKeys = { cluster: "/flotilla/cluster", network: "/flotilla/network" } as const;

/** Any text as a DNS label of at most `length` characters. */
export function dnsLabel(text: string, length: number): string {
  const label = text.toLowerCase().replace(/[^a-z0-9]+/g, "-");
  return label.slice(0, length).replace(/^-|-$/g, "") || "flotilla";
}

/** A machine's name, which is also its host name and its Node's name. */
export function machineName(pool: string, slot: number, suffix: string): string {
  return `${dnsLabel(pool, 50)}-${slot}-${suffix}`;
}

/** The first `count` slot numbers that are not in `without`. */
export function slotsOf(count: number, without: readonly number[] = []): number[] {
  return Array.from({ length: count + without.length }, (_, slot) => slot)
    .filter((slot) => !without.includes(slot))
    .slice(0, count);
}

export const slotOf = (machine: string): number => Number(machine.split("-").at(-2));
