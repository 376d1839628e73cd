import * as pulumi from "@pulumi/pulumi";
import { usualNodeCidr } from "../../../model/config/checks";
import { type FirewallRule, type Group, nameOfRule } from "../../../model/firewall";
import type { Site } from "./site";

export interface SecurityGroups {
  ids: Record<Group, pulumi.Output<string>>;
  rules: pulumi.Resource[];
}

export function declareSecurityGroups(site: Site, wanted: FirewallRule[], parent: pulumi.Resource): SecurityGroups {
  const { name, project, cluster, subnet, network } = site;
  const { SecGroup, SecGroupRule } = project.sdk.networking;
  const group = (role: Group) =>
    new SecGroup(
      `${name}-${role}`,
      { ...project.tagged, name: `${cluster.title}-${role}`, description: "Made by Flotilla" },
      project.under(parent),
    ).id;
  const ids = { balancer: group("balancer"), master: group("master"), node: group("node") };
  const { nodeCidr = usualNodeCidr } = network.network;
  const source = (from: FirewallRule["from"]) =>
    typeof from === "object"
      ? { remoteIpPrefix: from.cidr }
      : from === "subnet"
        ? { remoteIpPrefix: subnet.cidr }
        : { remoteGroupId: ids[from] };
  // Neutron refuses a second rule that says the same.
  const spelt = wanted.map((rule) =>
    rule.from === "subnet" && !site.config.subnet ? { ...rule, from: { cidr: nodeCidr } } : rule,
  );
  const rules = Array.from(
    new Map(spelt.map((rule) => [nameOfRule(rule), rule])),
    ([label, { to, from, protocol, ports }]) => {
      const traffic = {
        direction: "ingress",
        ethertype: "IPv4",
        protocol,
        portRangeMin: ports?.[0],
        portRangeMax: ports?.[1],
      };
      return new SecGroupRule(
        `${name}-${label}`,
        { ...project.where, ...traffic, ...source(from), securityGroupId: ids[to] },
        project.under(parent),
      );
    },
  );
  return { ids, rules };
}
