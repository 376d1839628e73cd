import * as pulumi from "@pulumi/pulumi";
import { cloudOf } from "../providers/clouds";
import type { Cloud, CloudNetwork } from "../providers/clouds/cloud";
import { declare } from "../providers/dynamic/declare";
import { type ClusterArgs, type ClusterConfig, readConfig } from "./config";

export type NetworkArgs = Pick<ClusterArgs, "cloud" | "local" | "region" | "zones"> &
  NonNullable<ClusterArgs["network"]>;

/** Where a cluster's machines live, and the address ranges that it uses. */
export class Network extends pulumi.ComponentResource {
  /** The machines' range. */
  readonly nodeCidr: pulumi.Output<string>;

  /** @internal */
  readonly config: Pick<ClusterConfig, "cloud" | "local" | "region" | "zones" | "network">;
  /** @internal */
  readonly cloud: Cloud;
  /** @internal */
  readonly fabric: CloudNetwork;
  /** @internal */
  readonly zones: string[];

  constructor(name: string, args: NetworkArgs = {}, options?: pulumi.ComponentResourceOptions) {
    const { cloud, local, region, zones, ...ranges } = args;
    // The rest of the cluster is not known here, so it is as undemanding as can be.
    const releases = { regionFallback: true, registries: {}, urls: {} };
    const smallest = { masters: { count: 1 }, balancers: { count: 0 }, minions: {}, releases };
    const config = readConfig({ cloud, local, region, zones, network: ranges, ...smallest });
    super("flotilla:index:Network", name, {}, options);

    this.config = {
      cloud: config.cloud,
      local: config.local,
      region: config.region,
      zones: config.zones,
      network: config.network,
    };
    this.cloud = cloudOf(config);
    this.zones = config.zones.length > 0 ? config.zones : [this.cloud.defaults.zone];
    const { nameservers: _, ...fixed } = config.network;
    const { id } = declare("Ranges", name, fixed, { parent: this });
    this.fabric = this.cloud.createNetwork(name, { id, zones: this.zones, network: config.network }, this);
    this.nodeCidr = this.fabric.cidr;
    this.registerOutputs({ nodeCidr: this.nodeCidr });
  }
}
