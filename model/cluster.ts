// What resources hand to each other. All of it is kept in stack state, so these types are a stored format.
import type { Config, MinionGroupConfig } from "./config/schema";
import type { Release } from "./release";

export type Role = "balancer" | "master" | "minion";

export interface Machine {
  name: string;
  /** The cloud's id, which changes when a machine is made again under the same name. */
  id: string;
  role: Role;
  slot: number;
  zone: string;
  /** Its address in the cluster's network. */
  address: string;
  externalAddress: string;
  sshAddress: string;
  /** The public half of its lasting SSH host key. */
  hostKey: string;
}

export interface KeyPair {
  publicKey: string;
  privateKey: string;
}

export interface Credential {
  certificate: string;
  privateKey: string;
}

export type AuthorityName = "kubernetes" | "etcd" | "frontProxy";

export interface SigningKeys {
  authorities: Record<AuthorityName, Credential>;
  serviceAccount: KeyPair;
}

export interface Pki extends SigningKeys {
  /** The first encrypts. Old ones are kept, so that old snapshots stay readable. */
  encryptionKeys: string[];
  ssh: KeyPair;
  /** The last step of a rotation, and how many steps there have been. */
  phase?: Config["rotation"];
  generation: number;
  /** Trusted but not signing: the next keys after `trust`, and the old ones after `reissue`. */
  spare?: SigningKeys;
  /** Each authority vouched for by the one before it, so that a pod which read an old one at its start carries on. */
  bridges: string[];
}

/** The one address at which minions and users reach the API. */
export interface Endpoint {
  address: string;
  externalAddress: string;
}

/** Settings that a cloud's machines need in order to run Kubernetes at all. They are laid over Flotilla's own. */
export interface CloudOverrides {
  kubelet?: Record<string, unknown>;
  kubeProxy?: Record<string, unknown>;
  /** Keys of containerd's CRI runtime plugin. */
  containerd?: Record<string, string | number | boolean>;
}

/** What every pool of a cluster agrees on. */
export interface ClusterSettings extends Pick<Config, "network" | "allowCgroupV1" | "timeouts"> {
  id: string;
  name: string;
  region: string;
  endpoint: Endpoint;
  overrides: CloudOverrides;
  kubeletConfig: Record<string, unknown>;
  sshKeys: string[];
}

export interface PoolSettings extends Pick<Config, "extraArgs">, Pick<MinionGroupConfig, "labels" | "taints"> {
  name: string;
  cluster: ClusterSettings;
  release: Release;
}

export interface MasterSettings
  extends PoolSettings, Pick<Config["api"], "extraNames" | "oidc">, Pick<Config["access"], "bindings"> {
  allowPrivileged: boolean;
  backups: Omit<Config["backups"], "s3"> & { s3?: { url: string; region: string; accessKeyId: string } };
}

export interface PoolSecrets {
  pki: Pki;
  /** `backups.s3.secretAccessKey`, which only masters get. */
  s3Secret?: string;
}

export type MinionSettings = PoolSettings & Pick<MinionGroupConfig, "maxUnavailable" | "without">;

/** A pool as it should be. */
export interface Roster<Settings extends PoolSettings = PoolSettings> {
  /** Marks the pool's Nodes as its own. */
  owner: string;
  /** Rises on every change, so that reverting a half-done change is a change too. */
  revision: number;
  machines: Machine[];
  /** Masters and balancers that left lately. They may still hold the cluster's data or its address. */
  former: Machine[];
  settings: Settings;
}

export const withRole = <Item extends { role: Role }>(machines: readonly Item[], role: Role): Item[] =>
  machines.filter((machine) => machine.role === role);

/** The machines that run HAProxy. */
export function balancersOf<Item extends { role: Role }>(machines: readonly Item[]): Item[] {
  const balancers = withRole(machines, "balancer");
  return balancers.length > 0 ? balancers : withRole(machines, "master");
}
