// What resources hand to each other. All of it is kept in stack state, so these types are a stored format.
import type { Config, MinionGroupConfig } from "./config/schema";
import type { Release } from "./release";

export type Role = "balancer" | "master" | "minion";

/** An account of the user's own. Without a key file, the SSH agent's keys are tried. */
export interface Login {
  user: string;
  port: number;
  keyFile?: string;
}

/** Something to log in to. */
export interface SshHost {
  sshAddress: string;
  /** The public half of its lasting SSH host key. */
  hostKey: string;
  /** Unset: Flotilla's account, with the cluster's key. */
  login?: Login;
  /** It is reached through whichever of these answers first. */
  jumps?: SshHost[];
}

export interface Machine extends SshHost {
  name: string;
  /** The cloud's id, which changes when a machine is made again under the same name. */
  id: string;
  role: Role;
  slot: number;
  zone: string;
  /** Its address in the cluster's network. */
  address: string;
  externalAddress: string;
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
  /** Served by the cloud's or the user's own balancer, so no machine runs HAProxy. */
  provided?: boolean;
  /** How Flotilla reaches an address that is private. */
  bastion?: SshHost;
}

/** What every pool of a cluster agrees on. */
export interface ClusterSettings extends Pick<
  Config,
  "network" | "allowCgroupV1" | "timeouts" | "trustedCertificates"
> {
  id: string;
  name: string;
  region: string;
  endpoint: Endpoint;
  /** Whether a cloud controller initialises the Nodes. */
  hasController: boolean;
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
export function balancersOf({ machines, settings }: Pick<Roster, "machines" | "settings">): Machine[] {
  if (settings.cluster.endpoint.provided) return [];
  const balancers = withRole(machines, "balancer");
  return balancers.length > 0 ? balancers : withRole(machines, "master");
}
