// The subnet that a cluster's machines are on: a new one behind a router, or the user's own.
import * as pulumi from "@pulumi/pulumi";
import { overlaps } from "../../../model/addresses";
import { usualNodeCidr } from "../../../model/config/checks";
import type { NetworkSpec } from "../cloud";
import { isId, type Project } from "./project";
import type { OpenStackConfig } from "./schema";

export interface Subnet {
  id: pulumi.Output<string>;
  networkId: pulumi.Output<string>;
  cidr: pulumi.Output<string>;
  external?: pulumi.Output<{ id: string; name: string }>;
  /** Floating IPs and machines' downloads need these. */
  routing: pulumi.Resource[];
}

function findSubnet(project: Project, { subnet = "", network }: OpenStackConfig, spec: NetworkSpec) {
  const refuse = project.refusal(`openstack.subnet is ${JSON.stringify(subnet)}`);
  const filter = { ...project.where, ipVersion: 4, ...(isId(subnet) ? { subnetId: subnet } : { name: subnet }) };
  // It waits for the id, which is known once no fixed setting has been found changed.
  return pulumi.all([network && project.network(network, false).id, spec.id]).apply(async ([within]) => {
    const { id, networkId, cidr } = await project.sdk.networking
      .getSubnet({ ...filter, networkId: within }, project.under())
      .catch(refuse);
    for (const key of ["podCidr", "serviceCidr"] as const) {
      if (overlaps(cidr, spec.network[key]))
        refuse(`its range, ${cidr}, overlaps network.${key}: choose another for that`);
    }
    return { id, networkId, cidr };
  });
}

export function declareSubnet(project: Project, name: string, config: OpenStackConfig, spec: NetworkSpec): Subnet {
  const external = config.externalNetwork === undefined ? undefined : project.network(config.externalNetwork, true);
  if (config.subnet) {
    const { id, networkId, cidr } = findSubnet(project, config, spec);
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
