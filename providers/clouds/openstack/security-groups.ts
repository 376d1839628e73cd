import * as pulumi from "@pulumi/pulumi";
import { type FirewallRule, type Group, nameOfRule } from "../../../model/firewall";
import type { Site } from "./site";

export interface SecurityGroups {
  ids: Record<Group, pulumi.Output<string>>;
  rules: pulumi.Resource[];
}

export function declareSecurityGroups(site: Site, wanted: FirewallRule[], parent: pulumi.Resource): SecurityGroups {
  const { name, project, cluster, subnet } = site;
  const { SecGroup, SecGroupRule } = project.sdk.networking;
  const group = (role: Group) =>
    new SecGroup(
      `${name}-${role}`,
      { ...project.tagged, name: `${cluster.title}-${role}`, description: "Made by Flotilla" },
      project.under(parent),
    ).id;
  const ids = { balancer: group("balancer"), master: group("master"), node: group("node") };
  const source = (from: FirewallRule["from"]) =>
    typeof from === "object"
      ? { remoteIpPrefix: from.cidr }
      : from === "subnet"
        ? { remoteIpPrefix: subnet.cidr }
        : { remoteGroupId: ids[from] };
  const rules = wanted.map((rule) => {
    const { to, from, protocol, ports: [portRangeMin, portRangeMax] = [] } = rule;
    const args = {
      direction: "ingress",
      ethertype: "IPv4",
      protocol,
      portRangeMin,
      portRangeMax,
      securityGroupId: ids[to],
    };
    return new SecGroupRule(
      `${name}-${nameOfRule(rule)}`,
      { ...project.where, ...args, ...source(from) },
      project.under(parent),
    );
  });
  return { ids, rules };
}
