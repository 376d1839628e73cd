import { balancersOf, type Machine, withRole } from "../../model/cluster";
import { listError } from "../../model/errors";
import { describeHealth, isWell } from "../../model/heal";
import { nodeSettingsOf } from "../../model/node";
import { connectApi } from "../../providers/dynamic/pool/api";
import { MachineClient, step } from "../../providers/dynamic/pool/machine-client";
import { Nodes } from "../../providers/dynamic/pool/nodes";
import type { Kubernetes } from "../../remote/kubernetes";
import { until } from "../../remote/wait";
import { writeLedger } from "../ledger";
import { confirm } from "../prompt";
import { findCluster, findMachine, type FoundCluster, type StackOptions } from "../state";
import { survey } from "../survey";

/** Looks at the masters, the balancers and this machine, which is all that a reboot depends on. */
async function requireWell(cluster: FoundCluster, machine: Machine): Promise<void> {
  const machines = cluster.machines.filter((other) => other.role !== "minion" || other === machine);
  const unwell = (await survey({ ...cluster, machines }, 10)).machines.filter(
    (report) => !isWell(report) || !report.reachable,
  );
  if (unwell.length > 0)
    throw listError(
      "The cluster is not healthy",
      unwell.map((report) => `${report.name}: ${describeHealth(report)}`),
    );
}

async function rebootOne(cluster: FoundCluster, api: Kubernetes, machine: Machine, patch: boolean): Promise<void> {
  const { settings, pki, masters } = cluster;
  const { timeouts } = settings;
  const { name, role } = machine;
  const [client, nodes] = [new MachineClient(machine, pki.ssh), new Nodes(api, settings)];
  const roster = cluster.rosters.find(({ machines }) => machines.includes(machine)) ?? masters;
  const record = (maintenance?: { machine: string; until: string }) =>
    until("The API did not answer", timeouts.service, () => writeLedger(api, { maintenance }));

  await step(name, "check the cluster", () => requireWell(cluster, machine));
  const longest = timeouts.drain + timeouts.boot + timeouts.service + (patch ? 3600 : 0);
  await record({ machine: name, until: new Date(Date.now() + longest * 1000).toISOString() });
  // With one master, the API is down while it reboots, and its pods may have nowhere else to go.
  if (role === "minion" || (role === "master" && withRole(cluster.machines, "master").length > 1))
    await step(name, "drain", () => nodes.drain(name));

  const serving = [
    ...(balancersOf(masters).includes(machine) ? ["keepalived"] : []),
    ...(role === "master" ? ["kube-apiserver"] : []),
  ];
  const { bootId } = await client.observe();
  // Upgrading a package restarts its service, so the machine steps down first.
  await step(name, "step down", () => client.stepDown(settings, serving));
  const patching = async () =>
    patch && step(name, "update the OS", () => client.run("download", [["lock"], ["run_apt", "dist-upgrade"]], 3600));
  await patching().finally(() =>
    step(name, "reboot", async () => {
      await client.run("common", [
        ["systemd-run", "--quiet", "--on-active=200ms", "--timer-property=AccuracySec=10ms", "systemctl", "reboot"],
      ]);
      await until("it did not come back", timeouts.boot, async () => {
        if ((await client.observe()).bootId === bootId) throw new Error("it has not gone down");
      });
    }),
  );

  await step(name, "verify", async () => {
    await until("it was not healthy", timeouts.service, () => requireWell(cluster, machine));
    if (role !== "balancer") await nodes.settle(name, nodeSettingsOf(machine, roster));
  });
  await record(undefined);
}

export async function reboot(
  names: string[],
  options: StackOptions & { patch?: boolean; yes?: boolean },
): Promise<void> {
  const cluster = await findCluster(options);
  const machines = names.length > 0 ? names.map((name) => findMachine(cluster, name)) : cluster.machines;
  const action = options.patch ? "updates and reboots" : "reboots";
  await confirm(`This ${action}, one at a time: ${machines.map(({ name }) => name).join(", ")}.`, options.yes);
  const api = await connectApi(cluster.settings, cluster.pki);
  for (const machine of machines) await rebootOne(cluster, api, machine, options.patch ?? false);
}
