// What may reach what, on a cloud that has a firewall. Everything else is closed.
import { ports } from "./addresses";
import type { Role } from "./cluster";
import type { Config } from "./config/schema";

export type Group = "balancer" | "master" | "node";

export const groupsOf: Record<Role, Group[]> = { balancer: ["balancer"], master: ["master", "node"], minion: ["node"] };

export interface FirewallRule {
  to: Group;
  /** `subnet` is the machines' whole range, in which the cloud's own balancers live. */
  from: Group | "subnet" | { cidr: string };
  /** By number where some clouds do not know the name. */
  protocol: "tcp" | "udp" | "icmp" | "112" | "4";
  ports?: readonly [first: number, last: number];
}

export interface FirewallRequest extends Pick<Config, "access" | "network"> {
  /** Who serves the API's address. */
  front: "balancer" | "master" | "cloud";
  /** The machines through which SSH goes. */
  jumps?: Group;
  /** Whether the cloud makes balancers for Services. */
  servesServices: boolean;
}

type Traffic = Pick<FirewallRule, "protocol" | "ports">;

const tcp = (first: number, last = first): Traffic => ({ protocol: "tcp", ports: [first, last] });
const nodePorts = (first: number) =>
  (["tcp", "udp"] as const).map((protocol): Traffic => ({ protocol, ports: [first, 32767] }));

/** Whether packets between nodes may bear pods' own addresses and ports. */
export const routesPods = ({ cni, flannelBackend }: Config["network"]): boolean =>
  cni === "none" || flannelBackend === "host-gw";

function betweenNodes(network: Config["network"]): Traffic[] {
  if (!routesPods(network)) {
    const port = network.flannelPort ?? (network.flannelBackend === "udp" ? 8285 : 8472);
    return [{ protocol: "udp", ports: [port, port] }];
  }
  // A rule cannot tell a pod's address from its node's, so it is etcd's ports that are left out.
  const anything: Traffic[] = [
    tcp(1, ports.etcdClient - 1),
    tcp(ports.etcdPeer + 1, 65535),
    { protocol: "udp" },
    { protocol: "icmp" },
  ];
  return network.cni === "none" ? [...anything, { protocol: "4" }] : anything;
}

export function firewallRules({ access, network, front, jumps, servesServices }: FirewallRequest): FirewallRule[] {
  const allow = (to: Group, sources: FirewallRule["from"][], ...traffic: Traffic[]) =>
    sources.flatMap((from) => traffic.map((kind): FirewallRule => ({ to, from, ...kind })));
  const ranges = (cidrs: string[]) => cidrs.map((cidr) => ({ cidr }));
  const [api, ssh] = [tcp(ports.api), tcp(ports.ssh)];
  const hasBalancers = front === "balancer";
  return [
    ...(front === "cloud"
      ? allow("master", ["subnet"], api)
      : [...allow(front, ranges(access.apiCidrs), api), ...allow(front, [front], { protocol: "112" })]),
    ...allow("master", ["node"], api),
    ...(hasBalancers ? [...allow("balancer", ["node"], api), ...allow("master", ["balancer"], api)] : []),
    ...allow("master", ["master"], tcp(ports.etcdClient, ports.etcdPeer)),
    ...allow("node", ["master"], tcp(ports.kubelet)),
    ...allow("node", ["node"], ...betweenNodes(network)),
    ...allow("node", [...ranges(access.sshCidrs), ...(jumps ? [jumps] : [])], ssh),
    // Masters tell `heal` whether a balancer is up by trying this port.
    ...(hasBalancers ? allow("balancer", [...ranges(access.sshCidrs), "master"], ssh) : []),
    ...allow("node", ranges(access.nodePortCidrs), ...nodePorts(30000)),
    // One port more, since clouds refuse two rules that are the same and the user may have listed the subnet too.
    ...(servesServices ? allow("node", ["subnet"], ...nodePorts(29999)) : []),
  ];
}

/** Tells a rule from every other, and stays the same when others come and go. */
export function nameOfRule({ to, from, protocol, ports: [first, last] = [0, 0] }: FirewallRule): string {
  const source = typeof from === "string" ? from : from.cidr.replace("/", "_");
  return [to, protocol, ...new Set([first, last].filter(Boolean)), "from", source].join("-");
}
