import { createHash } from "node:crypto";
import { createReadStream, createWriteStream, existsSync, statSync } from "node:fs";
import { join, resolve } from "node:path";
import { pipeline } from "node:stream/promises";
import { FlotillaError } from "../../model/errors";
import { snapshotFolder } from "../../providers/dynamic/pool/snapshots";
import { type BundleHeader, isBundle, readBundle, readRange } from "../bundle";
import { backupPassphrase, confirm } from "../prompt";
import { up } from "../pulumi";
import { scratchFolder } from "../scratch";
import { chooseCluster, findClusters, type StackOptions } from "../state";
import { type MachineReport, survey } from "../survey";
import { timeOfSnapshot } from "./status";

interface Source {
  snapshot: string;
  description: string;
  header?: BundleHeader;
}

async function fromFile(file: string): Promise<Source> {
  if (!existsSync(file) || !statSync(file).isFile()) throw new FlotillaError(`There is no file ${file}`);
  if (!(await isBundle(file))) return { snapshot: resolve(file), description: file };
  const snapshot = join(scratchFolder(), "snapshot");
  const header = await readBundle(file, await backupPassphrase(false), snapshot);
  return { snapshot, header, description: `the backup of ${header.takenAt}, taken on Kubernetes ${header.version}` };
}

async function newestOnMasters(machines: MachineReport[]): Promise<Source> {
  const holders = machines.flatMap(({ client, facts }) =>
    facts?.lastSnapshot ? { client, file: facts.lastSnapshot } : [],
  );
  const newest = holders.sort((a, b) => a.file.localeCompare(b.file)).at(-1);
  if (!newest)
    throw new FlotillaError("No master that can be reached holds a snapshot: name a backup, or a snapshot from S3");
  const snapshot = join(scratchFolder(), "snapshot");
  await newest.client.stream(["cat", `${snapshotFolder}/${newest.file}`], { output: createWriteStream(snapshot) });
  return { snapshot, description: `${newest.client.machine.name}'s snapshot of ${timeOfSnapshot(newest.file)}` };
}

/** etcd ends a snapshot with the SHA-256 sum of the rest. */
async function requireWhole({ snapshot, description }: Source): Promise<void> {
  const end = statSync(snapshot).size - 32;
  const hash = createHash("sha256");
  if (end > 0) await pipeline(createReadStream(snapshot, { end: end - 1 }), hash);
  if (end > 0 && hash.digest().equals(await readRange(snapshot, end, end + 32))) return;
  throw new FlotillaError(
    `Nothing was changed: ${description} is damaged, or is neither a backup nor a snapshot of etcd`,
  );
}

export async function restore(file: string | undefined, options: StackOptions & { yes?: boolean }): Promise<void> {
  const clusters = await findClusters(options.stack);
  const cluster = clusters.length > 0 ? chooseCluster(clusters, options.cluster) : undefined;
  const machines = cluster ? (await survey(cluster, 10)).machines : [];
  const source = await (file ? fromFile(file) : newestOnMasters(machines));
  await requireWhole(source);

  const { snapshot, header, description } = source;
  if (!cluster && !header)
    throw new FlotillaError("The stack is empty, and a snapshot holds no keys: name a file from `flotilla backup`");
  if (cluster && header && header.clusterId !== cluster.settings.id) {
    throw new FlotillaError(
      `${file} is a backup of another cluster. To bring that one back, restore it into an empty stack`,
    );
  }
  const lost = machines.filter(({ role, reachable }) => role !== "minion" && !reachable).map(({ name }) => name);
  const consequences = cluster
    ? [
        `This puts ${cluster.settings.name} back to ${description}. All later changes are undone.`,
        "Each master keeps its present data in /var/lib/etcd.aside.",
        ...(lost.length > 0 ? [`These cannot be reached, and are replaced and deleted: ${lost.join(", ")}.`] : []),
      ]
    : [`This makes the stack's cluster from ${description}.`];
  await confirm(consequences.join("\n"), options.yes);

  const identity = cluster ? undefined : header && { clusterId: header.clusterId, pki: header.pki };
  await up({
    stack: options.stack,
    requests: {
      restore: { cluster: cluster?.settings.name ?? options.cluster, snapshot, identity, known: cluster?.known ?? [] },
      named: lost,
      replacing: lost,
    },
    replace: lost.flatMap((name) => cluster?.identities.get(name) ?? []),
  });
  console.log(`Restored ${description}.`);
}
