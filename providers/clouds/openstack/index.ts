// Machines are Nova's servers, declared through @pulumi/openstack.
import { readFileSync } from "node:fs";
import type { ComponentResource } from "@pulumi/pulumi";
import { firewallRules } from "../../../model/firewall";
import { bastionOf } from "../bastion";
import type { Cloud, CloudCluster } from "../cloud";
import { declareFront } from "./endpoint";
import { declareControllers } from "./in-cluster";
import { Lookups } from "./lookups";
import { declarePool, type PoolSite } from "./pool";
import { Project } from "./project";
import type { OpenStackConfig } from "./schema";
import { declareSecurityGroups } from "./security-groups";
import type { Session } from "./session";
import type { Site } from "./site";
import { declareSubnet } from "./subnet";

function createCluster(site: Site, owner: ComponentResource): CloudCluster {
  const { config, cluster, subnet, network } = site;
  const outermost = cluster.balancers.count > 0 ? "balancer" : "master";
  // These get floating IPs of their own, since the API's address moves from one host key to another.
  const jumpRole = subnet.external && !config.bastion ? outermost : undefined;
  const rules = firewallRules({
    access: cluster.access,
    network: network.network,
    front: config.octavia ? "cloud" : outermost,
    jumps: jumpRole,
    servesServices: config.controllers !== undefined,
  });
  const shared = { ...site, ...declareFront(site, owner), groups: declareSecurityGroups(site, rules, owner) };
  let jumps: PoolSite["jumps"] = config.bastion && [bastionOf(config.bastion)];

  return {
    endpoint: shared.endpoint,
    witness: site.session.apply((openstack) => ({ openstack })),
    createPool(name, spec, parent) {
      const floats = spec.role === jumpRole || config.floatingIps.some((pool) => pool === `${spec.role}s`);
      const machines = declarePool(
        { ...shared, floats, jumps: floats && !config.bastion ? undefined : jumps },
        name,
        spec,
        parent,
      );
      if (spec.role === jumpRole)
        jumps = machines.map(({ machine: { sshAddress, hostKey } }) => ({ sshAddress, hostKey }));
      return machines;
    },
    createControllers: (spec, parent) => declareControllers(site, spec, parent),
  };
}

export function openstackCloud(config: OpenStackConfig, region: string | undefined): Cloud {
  const { subnet, externalNetwork, apiFloatingIp, octavia } = config;
  // Which subnet and network they are is pinned, so that they can be renamed.
  const fixed = { subnet: subnet && "set", externalNetwork: externalNetwork && "set", apiFloatingIp, octavia };
  return {
    defaults: { architecture: "amd64", deletionProtection: true },
    fixed: { ...Object.fromEntries(Object.entries(fixed).map(([key, value]) => [`openstack.${key}`, value])), region },
    hasController: config.controllers !== undefined,
    createNetwork(name, network, owner) {
      const project = new Project(network, owner);
      const lookups = new Lookups(name, project);
      const subnet = declareSubnet(project, lookups, name, config, network);
      return {
        cidr: subnet.cidr,
        region: project.scope.region.apply((region) => region || "default"),
        createCluster(name, cluster, parent) {
          const { OS_CACERT: file } = process.env;
          const ca =
            [cluster.trustedCertificates, file && readFileSync(file, "utf8")].filter(Boolean).join("\n") || undefined;
          const session = project.scope.session.apply((own): Session => ({ ...own, ca }));
          return createCluster({ name, project, lookups, session, config, network, cluster, subnet }, parent);
        },
      };
    },
  };
}
