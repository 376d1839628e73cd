// The subnet that a cluster's machines are on: a new one behind a router, or the user's own.
import * as pulumi from "@pulumi/pulumi";
import { overlaps } from "../../../model/addresses";
import { usualNodeCidr } from "../../../model/config/checks";
import type { NetworkSpec } from "../cloud";
import type { Lookups } from "./lookups";
import type { Project } from "./project";
import type { OpenStackConfig } from "./schema";

export interface Subnet {
  id: pulumi.Output<string>;
  networkId: pulumi.Output<string>;
  cidr: pulumi.Output<string>;
  external?: pulumi.Output<{ id: string; name: string }>;
  /** Floating IPs and machines' downloads need these. */
  routing: pulumi.Resource[];
}

export function declareSubnet(
  project: Project,
  lookups: Lookups,
  name: string,
  config: OpenStackConfig,
  spec: NetworkSpec,
): Subnet {
  const external = config.externalNetwork === undefined ? undefined : lookups.externalNetwork(config.externalNetwork);
  if (config.subnet) {
    const { id, networkId, cidr } = lookups.subnet(config.subnet, config.network, (range) => {
      const key = (["podCidr", "serviceCidr"] as const).find((own) => overlaps(range, spec.network[own]));
      if (key) throw new Error(`its range, ${range}, overlaps network.${key}: choose another for that`);
    });
    return { id, networkId, cidr, external, routing: [] };
  }
  const { Network, Router, RouterInterface, Subnet } = project.sdk.networking;
  const { nodeCidr: cidr = usualNodeCidr, nameservers: dnsNameservers } = spec.network;
  const [named, options] = [{ ...project.tagged, name: spec.title }, project.under()];
  const { id: networkId } = new Network(name, named, options);
  const { id } = new Subnet(name, { ...named, networkId, cidr, ipVersion: 4, dnsNameservers }, options);
  const router = new Router(name, { ...named, externalNetworkId: external?.id }, options);
  const routing = [new RouterInterface(name, { ...project.where, routerId: router.id, subnetId: id }, options)];
  return { id, networkId, cidr: pulumi.output(cidr), external, routing };
}
