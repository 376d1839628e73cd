import { apiUrl } from "../../model/addresses";
import { type Machine, withRole } from "../../model/cluster";
import { etcdKeys } from "../../model/names";
import { isReady, type Node, readinessOf } from "../../model/node";
import { etcdOf } from "../../providers/dynamic/pool/etcd-access";
import { https } from "../../remote/https";
import { type Check, clientOf, expect, nodesOf, onEach, type Subject } from "./check";

async function servicesRun(subject: Subject, machine: Machine): Promise<void> {
  const services = Object.entries((await clientOf(subject, machine).observe()).services);
  const stopped = services.filter(([, { active }]) => !active).map(([name]) => name);
  expect(services.length > 0, "it has no services");
  expect(stopped.length === 0, `not running: ${stopped.join(", ")}`);
}

async function masterWorks(subject: Subject, master: Machine): Promise<void> {
  const { cluster, api } = subject;
  const client = clientOf(subject, master);
  await servicesRun(subject, master);
  await https(`${apiUrl(master.address)}/readyz`, { tls: api.tls, dial: client.dial });
  const etcd = await etcdOf(client, cluster.pki, master.address);
  const voters = (await etcd.members()).filter(({ isLearner }) => !isLearner).map(({ name }) => name);
  const masters = withRole(cluster.machines, "master").map(({ name }) => name);
  expect(voters.toSorted().join() === masters.toSorted().join(), `etcd's voters are ${voters.join(", ")}`);
  expect((await etcd.get(etcdKeys.cluster)) === cluster.settings.id, "its etcd does not hold this cluster's identity");
}

export function healthChecks(subject: Subject): Check[] {
  const { cluster, api } = subject;
  const nodes = nodesOf(subject);
  return [
    ...withRole(cluster.machines, "balancer").map((balancer) => ({
      name: `balancer ${balancer.name} runs HAProxy and keepalived`,
      run: () => servicesRun(subject, balancer),
    })),
    ...withRole(cluster.machines, "master").map((master) => ({
      name: `master ${master.name} serves the API and votes in etcd`,
      run: () => masterWorks(subject, master),
    })),
    {
      name: `every node is ready (${nodes.length})`,
      run: () =>
        onEach(nodes, async (machine) => {
          subject.down.add(machine.name);
          // A Node still counts as ready for most of a minute after its machine has died.
          await servicesRun(subject, machine);
          const node = await api.get<Node>(`/api/v1/nodes/${machine.name}`);
          expect(isReady(node), readinessOf(node)?.message ?? "it has not reported");
          subject.down.delete(machine.name);
        }),
    },
  ];
}
