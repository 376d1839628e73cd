import { existsSync } from "node:fs";
import { dirname } from "node:path";
import { withRole } from "../../model/cluster";
import { FlotillaError } from "../../model/errors";
import { etcdOf } from "../../providers/dynamic/pool/etcd-access";
import { MachineClient } from "../../providers/dynamic/pool/machine-client";
import { streamSnapshot } from "../../providers/dynamic/pool/snapshots";
import { writeBundle } from "../bundle";
import { backupPassphrase } from "../prompt";
import { findCluster, type StackOptions } from "../state";

export async function backup(wanted: string | undefined, options: StackOptions): Promise<void> {
  const { settings, masters, machines, pki } = await findCluster(options);
  const takenAt = new Date().toISOString().replace(/\.\d+/, "");
  const file = wanted ?? `${settings.name}-${takenAt.replace(/[-:]/g, "")}.flotilla`;
  if (existsSync(file)) throw new FlotillaError(`${file} exists already: name another file`);
  if (!existsSync(dirname(file))) throw new FlotillaError(`There is no folder ${dirname(file)} to write the backup in`);
  const passphrase = await backupPassphrase(true);

  // A member that is cut off would give a snapshot too, but an old one.
  const inQuorum = withRole(machines, "master").map(async (master) => {
    const client = new MachineClient(master, pki.ssh);
    await (await etcdOf(client, pki, master.address)).members();
    return client;
  });
  const client = await Promise.any(inQuorum).catch(() => {
    throw new FlotillaError("No master is in touch with a quorum, so no backup was taken. `flotilla status` shows why");
  });
  const header = { clusterId: settings.id, takenAt, version: masters.settings.release.versions.kubernetes, pki };
  await writeBundle(file, passphrase, header, (output) => streamSnapshot(client, output));
  console.log(`Wrote ${file}, with etcd's data and the cluster's keys.`);
}
