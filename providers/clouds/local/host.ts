// The host's side of the local cloud: where things are kept, and how its scripts run.
import { execFile } from "node:child_process";
import { join } from "node:path";
import { promisify } from "node:util";
import { fragment } from "../../../fragments/load";
import { addressAt } from "../../../model/addresses";
import { FlotillaError } from "../../../model/errors";
import { type Call, program } from "../../../remote/shell";

export const root = "/var/lib/flotilla-local";

export const networkFolder = (network: string): string => join(root, network);
export const machineFolder = (network: string, name: string): string => join(root, network, "machines", name);

/** The network's own router, which lives in its namespace, and the host's end of the link to it. */
export const gatewayOf = (cidr: string): string => addressAt(cidr, 1);
export const hostAddressOf = (cidr: string): string => addressAt(cidr, 2);

/** Calls functions of the scripts in `fragments/local`. */
export async function onHost(...calls: Call[]): Promise<string> {
  const library = ["power", "network", "image"].map((name) => fragment(`local/${name}.sh`)).join("\n");
  const running = promisify(execFile)("bash", ["-s"], { timeout: 1_800_000 });
  running.child.stdin?.end(program(library, calls));
  const { stdout } = await running.catch((error: unknown) => {
    const { stderr, message } = error as Error & { stderr?: string };
    throw new FlotillaError(
      `The local cloud failed at ${calls.map(([name]) => name).join(", ")}: ${stderr?.trim() || message}`,
    );
  });
  return stdout.trim();
}

export const holds = async (call: Call): Promise<boolean> => (await onHost(["answer", ...call])) === "yes";
