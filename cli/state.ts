// Finds clusters in a stack's state by resource type, so that any program which uses the components will do.
import { execFile } from "node:child_process";
import { promisify } from "node:util";
import type { ClusterSettings, Machine, MasterSettings, Pki, PoolSettings, Roster } from "../model/cluster";
import { FlotillaError } from "../model/errors";
import { hasPassed } from "../model/service";
import type { IdentityOut } from "../providers/dynamic/identity";
import type { PoolInputs, PoolOut } from "../providers/dynamic/pool/pool";
import type { RosterOut } from "../providers/dynamic/roster";
import { identityKinds, isIdentity, typeOf } from "../providers/dynamic/types";
import type { Kind } from "../providers/host";

export interface StackOptions {
  stack?: string;
  cluster?: string;
}

/** A cluster as the last `pulumi up` meant it to be, whether or not that run finished. */
export interface FoundCluster {
  settings: ClusterSettings;
  pki: Pki;
  masters: Roster<MasterSettings>;
  rosters: Roster[];
  machines: Machine[];
  /** The URN of each machine's identity, by the machine's name. Replacing it replaces the machine. */
  identities: Map<string, string>;
  /** The name of every machine in the stack, including those that are on their way out. */
  known: string[];
  /** Whether the stack is being updated, or an update was killed. */
  updating: boolean;
  /** Whether some pool has not caught up with its roster. */
  unfinished: boolean;
  renewalDue: boolean;
}

interface Deployment {
  /** One marked `delete` has been replaced, and is waiting to be deleted. */
  resources?: { urn: string; type: string; delete?: boolean; outputs: unknown }[];
  pending_operations?: { type: string }[];
}

const secretSignature = "4dabf18193072939515e22adb298388d";

function reveal(_key: string, value: unknown): unknown {
  const isSecret = typeof value === "object" && value !== null && secretSignature in value && "plaintext" in value;
  return isSecret ? JSON.parse(String(value.plaintext), reveal) : value;
}

async function exportState(stack: string | undefined): Promise<Deployment> {
  const args = ["stack", "export", "--show-secrets", "--non-interactive", ...(stack ? [`--stack=${stack}`] : [])];
  const { stdout } = await promisify(execFile)("pulumi", args, { maxBuffer: 2 ** 30 }).catch((error: unknown) => {
    const { code, stderr } = error as { code?: unknown; stderr?: string };
    const cause = code === "ENOENT" ? "`pulumi` is not on the PATH" : stderr?.trim().replace(/^error: /, "");
    throw new FlotillaError(`The stack's state cannot be read: ${cause}`);
  });
  return (JSON.parse(stdout, reveal) as { deployment: Deployment }).deployment;
}

export async function findClusters(stack: string | undefined): Promise<FoundCluster[]> {
  const { resources = [], pending_operations: pending = [] } = await exportState(stack);
  const all = <Outputs>(...kinds: Kind[]) =>
    resources
      .filter((resource) => !resource.delete && kinds.map(typeOf).includes(resource.type))
      .map(({ urn, outputs }) => ({ urn, ...(outputs as Outputs) }));
  const pools = all<PoolInputs<PoolSettings> & { out: PoolOut }>("Masters", "Minions");
  const isBehind = ({ owner, revision }: Roster) =>
    !pools.some(({ roster }) => roster.owner === owner && roster.revision === revision);

  return all<{ out: { clusterId: string }; secretOut: Pki }>("Pki").flatMap(
    ({ out: { clusterId }, secretOut: pki }) => {
      const rosters = all<{ machines: Machine[]; settings: PoolSettings; out: RosterOut }>("Roster")
        .filter(({ settings }) => settings.cluster.id === clusterId)
        .map(({ machines, settings, out }): Roster => ({ machines, settings, ...out }));
      const masters = rosters.find(({ machines }) => machines.some(({ role }) => role === "master")) as
        Roster<MasterSettings> | undefined;
      if (!masters) return [];
      return {
        settings: masters.settings.cluster,
        pki,
        masters,
        rosters,
        machines: [masters, ...rosters.filter((roster) => roster !== masters)].flatMap(({ machines }) => machines),
        identities: new Map(all<{ out: IdentityOut }>(...identityKinds).map(({ urn, out }) => [out.name, urn])),
        // Pulumi keeps an interrupted creation on this list for good, even once it has been repeated.
        updating: pending.some(({ type }) => type !== "creating"),
        known: resources
          .filter(({ type }) => isIdentity(type))
          .map(({ outputs }) => (outputs as { out: IdentityOut }).out.name),
        unfinished: rosters.some(isBehind),
        renewalDue: all<{ out: { renewAt?: string } }>("Masters", "Minions", "Kubeconfig").some(({ out }) =>
          hasPassed(out.renewAt),
        ),
      };
    },
  );
}

export function chooseCluster(clusters: FoundCluster[], wanted: string | undefined): FoundCluster {
  const [cluster, another] = clusters.filter(({ settings }) => wanted === undefined || settings.name === wanted);
  if (cluster && !another) return cluster;
  if (clusters.length === 0)
    throw new FlotillaError("The stack has no cluster yet: run `pulumi up`, or name another with --stack");
  throw new FlotillaError(
    `Name one of the stack's clusters with --cluster: ${clusters.map(({ settings }) => settings.name).join(", ")}`,
  );
}

export const findCluster = async ({ stack, cluster }: StackOptions): Promise<FoundCluster> =>
  chooseCluster(await findClusters(stack), cluster);

export function findMachine({ machines }: FoundCluster, name: string): Machine {
  const machine = machines.find((candidate) => candidate.name === name);
  if (machine) return machine;
  throw new FlotillaError(`The cluster has no machine ${JSON.stringify(name)}: \`flotilla status\` lists them`);
}
