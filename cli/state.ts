// Finds clusters in a stack's state by resource type, so that any program which uses the components will do.
import { execFile } from "node:child_process";
import { promisify } from "node:util";
import type { Machine, Pki } from "../model/cluster";
import { FlotillaError } from "../model/errors";
import type { MastersInputs } from "../providers/dynamic/pool/masters";
import type { MinionsInputs } from "../providers/dynamic/pool/minions";
import { typeOf } from "../providers/dynamic/types";
import type { Kind } from "../providers/host";

export interface StackOptions {
  stack?: string;
  cluster?: string;
}

export interface FoundCluster {
  name: string;
  pki: Pki;
  masters: MastersInputs;
  groups: MinionsInputs[];
  machines: Machine[];
}

interface Resource {
  urn: string;
  type: string;
  /** Replaced, and waiting to be deleted. */
  delete?: boolean;
  outputs: unknown;
}

const secretSignature = "4dabf18193072939515e22adb298388d";

function reveal(_key: string, value: unknown): unknown {
  const isSecret = typeof value === "object" && value !== null && secretSignature in value && "plaintext" in value;
  return isSecret ? JSON.parse(String(value.plaintext), reveal) : value;
}

async function exportState(stack: string | undefined): Promise<Resource[]> {
  const args = ["stack", "export", "--show-secrets", "--non-interactive", ...(stack ? [`--stack=${stack}`] : [])];
  const { stdout } = await promisify(execFile)("pulumi", args, { maxBuffer: 2 ** 30 }).catch((error: unknown) => {
    const { code, stderr } = error as { code?: unknown; stderr?: string };
    const cause = code === "ENOENT" ? "`pulumi` is not on the PATH" : stderr?.trim().replace(/^error: /, "");
    throw new FlotillaError(`The stack's state cannot be read: ${cause}`);
  });
  const { deployment } = JSON.parse(stdout, reveal) as { deployment: { resources?: Resource[] } };
  return deployment.resources?.filter((resource) => !resource.delete) ?? [];
}

export async function findCluster({ stack, cluster: wanted }: StackOptions): Promise<FoundCluster> {
  const resources = await exportState(stack);
  const all = <Outputs>(kind: Kind) =>
    resources.filter(({ type }) => type === typeOf(kind)).map(({ outputs }) => outputs as Outputs);
  const pools = all<MastersInputs>("Masters");
  const names = pools.map(({ settings }) => settings.cluster.name);
  const [masters, another] = pools.filter(({ settings }) => wanted === undefined || settings.cluster.name === wanted);
  if (pools.length === 0)
    throw new FlotillaError("The stack has no cluster yet: run `pulumi up`, or name another with --stack");
  if (!masters || another)
    throw new FlotillaError(`Name one of the stack's clusters with --cluster: ${names.join(", ")}`);

  const { id, name } = masters.settings.cluster;
  const groups = all<MinionsInputs>("Minions").filter(({ settings }) => settings.cluster.id === id);
  return {
    name,
    pki: masters.secrets.pki,
    masters,
    groups,
    machines: [masters, ...groups].flatMap(({ machines }) => machines),
  };
}
