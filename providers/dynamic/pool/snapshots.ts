import { randomUUID } from "node:crypto";
import { createReadStream } from "node:fs";
import { PassThrough, type Writable } from "node:stream";
import { fragment } from "../../../fragments/load";
import { etcdPeerUrl } from "../../../model/addresses";
import type { MasterSettings } from "../../../model/cluster";
import { networkRecord } from "../../../model/flannel";
import { report } from "../provider";
import type { MachineClient } from "./machine-client";

export const snapshotFolder = "/var/lib/etcd-snapshots";

/** Keeps members that missed the restore from ever talking to those that had it. */
const restoredToken = randomUUID();

/**
 * Revisions must never go back, or watchers would keep stale caches. No cluster makes ten a millisecond, so this is
 * beyond any that has been used, even after earlier restores.
 */
const restoredRevision = Date.now() * 10;

/** A fresh snapshot, which is kept nowhere on the master. */
export function streamSnapshot(client: MachineClient, output: Writable): Promise<void> {
  return client.stream(["bash", "-c", fragment("scripts/print-snapshot.sh")], { output });
}

/** Sends a snapshot to a master, which checks it and unpacks it beside the live data. */
export async function stageSnapshot(
  client: MachineClient,
  file: string,
  settings: MasterSettings,
  initialCluster: string,
) {
  const { name, address } = client.machine;
  const { cluster, release } = settings;
  await client.stream(["install", "--mode=600", "/dev/stdin", "/var/lib/etcd.snapshot"], {
    input: createReadStream(file),
  });
  const flags = [
    `--name=${name}`,
    `--initial-advertise-peer-urls=${etcdPeerUrl(address)}`,
    `--initial-cluster=${initialCluster}`,
    `--initial-cluster-token=${restoredToken}`,
  ];
  await client.run(
    "etcd",
    [
      ["lock"],
      ["require_in_snapshot", cluster.id, "the snapshot is of another cluster"],
      [
        "require_in_snapshot",
        networkRecord(cluster.network),
        "the snapshot was taken with other settings under `network`",
      ],
      ["unpack_snapshot", release.artifacts.etcd?.sha256 ?? "", restoredRevision, ...flags],
    ],
    1800,
  );
}

/** Copies a master's snapshots to a new one, so that they outlast every machine that took them. */
export async function inheritSnapshots(heir: MachineClient, donors: MachineClient[]): Promise<void> {
  const holding = donors.map((donor) => donor.run("common", [["test", "-d", snapshotFolder]]).then(() => donor));
  const donor = await Promise.any(holding).catch(() => undefined);
  if (!donor) return;
  const archive = new PassThrough();
  const unpack = `install -d -o etcd -g etcd -m 700 ${snapshotFolder} && tar -x -C ${snapshotFolder}`;
  await Promise.all([
    donor.stream(["tar", "-c", "-C", snapshotFolder, "--exclude=*.part", "."], { output: archive }),
    heir.stream(["sh", "-c", unpack], { input: archive }),
  ]).catch((error: unknown) => {
    archive.destroy();
    report(
      heir.machine.name,
      `warning: ${donor.machine.name}'s snapshots were not all copied: ${(error as Error).message}`,
    );
  });
}
