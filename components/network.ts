import * as pulumi from "@pulumi/pulumi";
import { dnsLabel } from "../model/names";
import { type CloudKey, cloudOf, nameOfCloud } from "../providers/clouds";
import type { Cloud, CloudNetwork } from "../providers/clouds/cloud";
import { declare } from "../providers/dynamic/declare";
import { type ClusterArgs, type ClusterConfig, readConfig } from "./config";

/** The keys that say where a cluster is. */
export type PlaceKey = CloudKey | "region" | "zones";

export type NetworkArgs = Pick<ClusterArgs, PlaceKey | "name"> & NonNullable<ClusterArgs["network"]>;

export function splitPlace<Args extends Pick<ClusterArgs, PlaceKey>>(args: Args) {
  const { cloud, local, openstack, hosts, region, zones, ...rest } = args;
  return { place: { cloud, local, openstack, hosts, region, zones } as Pick<Args, PlaceKey>, rest };
}

/** Where a cluster's machines live, and the address ranges that it uses. */
export class Network extends pulumi.ComponentResource {
  /** The machines' range. It is unset on `hosts`. */
  readonly nodeCidr: pulumi.Output<string | undefined>;

  /** @internal */
  readonly config: Pick<ClusterConfig, PlaceKey | "network">;
  /** @internal */
  readonly cloud: Cloud;
  /** @internal */
  readonly fabric: CloudNetwork;

  constructor(name: string, args: NetworkArgs = {}, options?: pulumi.ComponentResourceOptions) {
    const {
      place,
      rest: { name: title = name, ...ranges },
    } = splitPlace(args);
    const config = readConfig({ ...place, network: ranges }, [
      "masters",
      "balancers",
      "minions",
      "access",
      "releases",
      "allowPrivileged",
    ]);
    super("flotilla:index:Network", name, {}, options);

    const { region, zones, network } = config;
    this.config = { ...splitPlace(config).place, network };
    this.cloud = cloudOf(config);
    const { nameservers: _, ...own } = network;
    const lasting = Object.entries(own).map(([key, value]) => [`network.${key}`, value] as const);
    const fixed = { cloud: nameOfCloud(config), ...Object.fromEntries(lasting), ...this.cloud.fixed };
    const { id } = declare("Ranges", name, fixed, { parent: this });
    this.fabric = this.cloud.createNetwork(name, { id, title: dnsLabel(title, 63), region, zones, network }, this);
    this.nodeCidr = this.fabric.cidr;
    this.registerOutputs({ nodeCidr: this.nodeCidr });
  }
}
