import { describeHealth, isWell } from "../../model/heal";
import { authoritiesExpire, authorityWarning } from "../../model/rotation";
import { hasPassed } from "../../model/service";
import { readLedger } from "../ledger";
import { findCluster, type StackOptions } from "../state";
import type { MachineReport } from "../survey";

const patienceSeconds = 3;

/** A snapshot's name starts with its time. */
export const timeOfSnapshot = (file: string): string =>
  file.replace(/^(\d{4})(\d\d)(\d\dT\d\d)(\d\d)(\d\dZ).*/, "$1-$2-$3:$4:$5");

function rowOf(report: MachineReport) {
  const { name, role, client, facts, node, member } = report;
  const records = Object.values(facts?.services ?? {}).flatMap(({ record }) => record ?? []);
  const status = member?.status;
  return {
    name,
    role,
    address: client.machine.address,
    zone: client.machine.zone,
    healthy: isWell(report),
    health: describeHealth(report),
    services: Object.fromEntries(
      Object.entries(facts?.services ?? {}).map(([service, { active }]) => [service, active]),
    ),
    version: node?.status.nodeInfo.kubeletVersion,
    etcd: status && {
      leader: status.leader === status.id,
      version: status.version,
      bytes: status.bytes,
      full: status.full,
    },
    certificatesExpire: records.flatMap(({ expiresAt }) => expiresAt ?? []).sort()[0],
    renewalDue: records.some(({ renewAt }) => hasPassed(renewAt)),
  };
}

function printTable(rows: (string | undefined)[][]): void {
  const widthOf = (column: number) => Math.max(...rows.map((row) => row[column]?.length ?? 1));
  const widths = rows[0]?.map((_, column) => widthOf(column)) ?? [];
  for (const row of rows)
    console.log(
      row
        .map((cell = "-", column) => cell.padEnd(widths[column] ?? 0))
        .join("  ")
        .trimEnd(),
    );
}

export async function status(options: StackOptions & { json?: boolean }): Promise<boolean> {
  // The clients load while Pulumi reads the state.
  const [cluster, { survey }] = await Promise.all([findCluster(options), import("../survey.js")]);
  const { machines: reports, api } = await survey(cluster, patienceSeconds);
  const newest = (key: "lastSnapshot" | "lastCopy") =>
    reports
      .map(({ facts }) => timeOfSnapshot(facts?.[key] ?? ""))
      .sort()
      .at(-1) || null;
  const machines = reports.map(rowOf);
  const summary = {
    cluster: cluster.settings.name,
    healthy: api !== undefined && machines.every(({ healthy }) => healthy),
    lastBackup: newest("lastSnapshot"),
    lastBackupOffCluster: newest("lastCopy"),
    lastHeal: (api && (await readLedger(api)).lastRun?.replace(/\.\d+/, "")) ?? null,
    authoritiesExpire: authoritiesExpire(cluster.pki).toISOString(),
    warnings: [
      !api && "no master serves the API",
      machines.some(({ etcd }) => etcd?.full) && "etcd is full and takes no writes: run `flotilla defrag`",
      (cluster.renewalDue || machines.some(({ renewalDue }) => renewalDue)) &&
        "certificates are due for renewal: run `pulumi up`",
      authorityWarning(cluster.pki),
      cluster.unfinished && "the last `pulumi up` has not finished",
    ].filter((warning) => typeof warning === "string"),
  };
  if (options.json) {
    console.log(JSON.stringify({ ...summary, machines }, null, 2));
    return summary.healthy;
  }

  printTable([
    ["MACHINE", "ADDRESS", "ZONE", "VERSION", "SERVICES", "ETCD", "CERTIFICATES", "HEALTH"],
    ...machines.map(({ name, address, zone, version, services, etcd, certificatesExpire, health }) => {
      const states = Object.values(services);
      const running = states.length > 0 ? `${states.filter(Boolean).length}/${states.length}` : undefined;
      const member = etcd && `${etcd.leader ? "leader" : "voter"} ${etcd.version}`;
      return [name, address, zone, version, running, member, certificatesExpire?.slice(0, 10), health];
    }),
  ]);
  console.log();
  printTable([
    ["Last backup", summary.lastBackup ?? "none"],
    ["Last copy off the cluster", summary.lastBackupOffCluster ?? "none"],
    ["Last heal", summary.lastHeal ?? "never"],
    ["Authorities expire", summary.authoritiesExpire.slice(0, 10)],
    ...summary.warnings.map((warning) => ["Warning", warning]),
  ]);
  return summary.healthy;
}
