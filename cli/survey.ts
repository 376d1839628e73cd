// A live look at a cluster: each machine's own account, and what its peers make of it.
import { setTimeout } from "node:timers/promises";
import limit from "p-limit";
import { apiUrl, ports } from "../model/addresses";
import { type Machine, withRole } from "../model/cluster";
import type { Facts } from "../model/facts";
import type { Health } from "../model/heal";
import { isReady, type Node, readinessOf } from "../model/node";
import { connectApi } from "../providers/dynamic/pool/api";
import { etcdOf } from "../providers/dynamic/pool/etcd-access";
import { concurrency, MachineClient } from "../providers/dynamic/pool/machine-client";
import { Nodes } from "../providers/dynamic/pool/nodes";
import type { Etcd, EtcdStatus } from "../remote/etcd";
import { Kubernetes } from "../remote/kubernetes";
import type { FoundCluster } from "./state";

export interface MachineReport extends Health {
  client: MachineClient;
  facts?: Facts;
  node?: Node;
  /** A master's etcd, if it is in touch with a quorum. */
  member?: { etcd: Etcd; status: EtcdStatus };
}

export interface Survey {
  machines: MachineReport[];
  /** The API through a master, so that it needs no balancer. Missing when no master serves it. */
  api?: Kubernetes;
  endpointWorks: boolean;
}

/** No question waits longer than `seconds` for its answer. */
export async function survey(cluster: FoundCluster, seconds: number): Promise<Survey> {
  const { pki, settings } = cluster;
  const soon = <Answer>(question: Promise<Answer>) =>
    Promise.race([question.catch(() => undefined), setTimeout(seconds * 1000, undefined)]);
  const clientOf = (machine: Machine) => new MachineClient(machine, pki.ssh);
  const masters = withRole(cluster.machines, "master").map(clientOf);
  const fromAnyMaster = <Answer>(ask: (master: MachineClient) => Promise<Answer>) =>
    soon(Promise.any(masters.map(ask)));

  const endpoint = await connectApi(settings, pki);
  const { tls } = endpoint;
  const apiOf = (through: MachineClient, { address }: { address: string }) =>
    new Kubernetes(apiUrl(address), tls, through.dial);
  const listing = fromAnyMaster(async (master) => {
    const api = apiOf(master, master.machine);
    return { api, nodes: await new Nodes(api, settings).ownedBy() };
  });

  const ways = [endpoint, ...masters.map((master) => apiOf(master, settings.endpoint))];
  const endpointAnswer = soon(Promise.any(ways.map((api) => api.text("/readyz"))));

  async function peersOnMaster(machine: Machine): Promise<Pick<MachineReport, "member" | "complaint">> {
    const [member, ready] = await Promise.all([
      fromAnyMaster(async (through) => {
        const etcd = await etcdOf(through, pki, machine.address);
        const [status] = await Promise.all([etcd.status(), etcd.members()]);
        return { etcd, status };
      }),
      fromAnyMaster((through) => apiOf(through, machine).text("/readyz")),
    ]);
    if (!member)
      return { complaint: { reason: "its etcd does not answer, or is cut off from the others", services: ["etcd"] } };
    return {
      member,
      complaint: ready ? undefined : { reason: "its API server is not ready", services: ["kube-apiserver"] },
    };
  }

  async function peersOnBalancer({ address, login }: Machine): Promise<Pick<MachineReport, "complaint">> {
    const answers = await fromAnyMaster(async (through) =>
      (await through.dial(address, login?.port ?? ports.ssh)).destroy(),
    );
    const services = ["haproxy", "keepalived"];
    if (!answers) return { complaint: { reason: "no master can reach it", services } };
    return (await endpointAnswer) || !(await listing)
      ? {}
      : { complaint: { reason: "the endpoint does not answer", services } };
  }

  async function peersOnNode({ name }: Machine): Promise<Pick<MachineReport, "node" | "complaint">> {
    const nodes = (await listing)?.nodes;
    const node = nodes?.find(({ metadata }) => metadata.name === name);
    // With the user's own pod network, a node that reports at all is as well as Flotilla can make it.
    const works = node && (isReady(node) || (settings.network.cni === "none" && readinessOf(node)?.status === "False"));
    const reason = node ? "its Node is not ready" : "it has no Node";
    return { node, complaint: works || !nodes ? undefined : { reason, services: ["containerd", "kubelet"] } };
  }

  async function examine(machine: Machine): Promise<MachineReport> {
    const { name, role } = machine;
    const client = clientOf(machine);
    const [facts, asNode, inRole] = await Promise.all([
      soon(client.observe()),
      role === "balancer" ? undefined : peersOnNode(machine),
      role === "minion" ? undefined : role === "master" ? peersOnMaster(machine) : peersOnBalancer(machine),
    ]);
    const stopped = Object.entries(facts?.services ?? {}).flatMap(([service, { active }]) => (active ? [] : service));
    const complaint = inRole?.complaint ?? asNode?.complaint;
    return { name, role, client, facts, reachable: facts !== undefined, stopped, ...asNode, ...inRole, complaint };
  }

  const inTurn = limit(concurrency);
  const machines = await Promise.all(cluster.machines.map((machine) => inTurn(examine, machine)));
  return { machines, api: (await listing)?.api, endpointWorks: (await endpointAnswer) !== undefined };
}
