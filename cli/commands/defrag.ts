import { withRole } from "../../model/cluster";
import { FlotillaError } from "../../model/errors";
import { step } from "../../providers/dynamic/pool/machine-client";
import { findCluster, type StackOptions } from "../state";
import { type MachineReport, survey } from "../survey";

const worthwhileBytes = 100 * 2 ** 20;

/** A member serves nothing while it is defragmented, so it is done only when every other can stand in, or none can write. */
export function needsDefragmenting(machines: MachineReport[]): boolean {
  const statuses = withRole(machines, "master").map(({ member }) => member?.status);
  const isSparse = statuses.some(
    (status) => status && status.bytes > worthwhileBytes && status.bytesInUse < status.bytes / 2,
  );
  return statuses.some((status) => status?.full) || (isSparse && statuses.every(Boolean));
}

/** One member at a time, the leader last. A full cluster drops its history first, and takes writes again afterwards. */
export async function defragment(machines: MachineReport[]): Promise<void> {
  const members = machines
    .flatMap(({ name, member }) => (member ? { name, ...member } : []))
    .sort((a, b) => Number(a.status.id === a.status.leader) - Number(b.status.id === b.status.leader));
  const [first] = members;
  if (!first) throw new FlotillaError("etcd has no quorum, so nothing was defragmented");
  const isFull = members.some(({ status }) => status.full);
  if (isFull) {
    const compact = () =>
      first.etcd.compact(first.status.revision).catch((error: unknown) => {
        if (!/has been compacted/.test((error as Error).message)) throw error;
      });
    await step(first.name, "drop etcd's history", compact);
  }
  for (const { name, etcd } of members) await step(name, "defragment etcd", () => etcd.defragment());
  if (isFull) await first.etcd.clearSpaceAlarms();
}

export async function defrag(options: StackOptions): Promise<void> {
  const cluster = await findCluster(options);
  await defragment((await survey({ ...cluster, machines: withRole(cluster.machines, "master") }, 10)).machines);
}
