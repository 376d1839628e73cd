import type { ComponentResource, Input, Output, Resource } from "@pulumi/pulumi";
import type { Architecture } from "../../model/artifacts";
import type { ClusterSettings, Endpoint, Machine, Pki, Role } from "../../model/cluster";
import type { Config } from "../../model/config/schema";
import type { Witness } from "./witness";
import type { Declared, Lifted } from "../dynamic/declare";
import type { FirstContact } from "../dynamic/intake";

/** Makes networks and machines. It never changes a machine in place. */
export interface Cloud {
  /** What these keys mean when they are unset. */
  readonly defaults: { architecture: Architecture; deletionProtection: boolean };
  /** Its settings that cannot change once a cluster exists, by their full keys. */
  readonly fixed?: Record<string, string | boolean | undefined>;
  /** Whether `createControllers` runs a cloud controller, for which kubelets must then wait. */
  readonly hasController?: boolean;
  createNetwork(name: string, spec: NetworkSpec, parent: ComponentResource): CloudNetwork;
}

export interface NetworkSpec extends Pick<Config, "region" | "zones" | "network"> {
  /** Unique to this network, and the same in every run. Tag all that belongs to it with this. */
  id: Output<string>;
  /** What people call it. */
  title: string;
}

export interface CloudNetwork {
  /** Unset where the machines need not share a range. */
  readonly cidr: Output<string | undefined>;
  readonly region: Input<string>;
  createCluster(name: string, spec: ClusterSpec, parent: ComponentResource): CloudCluster;
}

export interface ClusterSpec extends Pick<Config, "access" | "balancers" | "trustedCertificates"> {
  title: string;
}

/** What a cluster's pools share: the firewall, the way in, and the API's address, which outlives every machine. */
export interface CloudCluster {
  readonly endpoint: Output<Endpoint>;
  readonly witness?: Output<Witness>;
  /**
   * Balancers are asked for first, then masters, then minions. It must not wait for machines to boot. A machine that
   * is replaced gets another name, and the new one is made before the old one goes.
   */
  createPool(name: string, spec: PoolSpec, parent: ComponentResource): CloudMachine[];
  /** Declares what the cloud runs inside the cluster. */
  createControllers?(spec: ControllersSpec, parent: ComponentResource): Resource[];
}

export interface PoolSpec {
  role: Role;
  /** A minion group's name. */
  group?: string;
  /** The start of new machines' names. */
  prefix: string;
  slots: number[];
  flavor?: string;
  image?: string;
  architecture: Architecture;
  /** In GB. With 0 there is no volume. */
  volumeSize: number;
  /** The public half of the cluster's SSH key. */
  authorizedKey: Output<string>;
}

export interface CloudMachine {
  machine: { [Key in keyof Machine]: Lifted<Machine[Key]> };
  /** Unset for a machine that is up already, and keeps its host key. */
  contact?: Lifted<FirstContact>;
}

export interface ControllersSpec {
  cluster: { [Key in keyof ClusterSettings]: Lifted<ClusterSettings[Key]> };
  pki: Output<Pki>;
  kubernetes: Output<string>;
  /** Stands in for registry.k8s.io. */
  registry: Output<string | undefined>;
  /** The resource that brings the API up. */
  masters: Declared<"Masters">;
}
