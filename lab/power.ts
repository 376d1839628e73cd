import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { FlotillaError } from "../model/errors";
import { run } from "./build";
import { machineFolder, onHost, root } from "../providers/clouds/local/host";

/** The folder of a machine of any stack on this host. */
export function findMachine(name: string): string {
  const networks = existsSync(root) && /^[a-z0-9-]+$/.test(name) ? readdirSync(root) : [];
  const folder = networks.map((network) => machineFolder(network, name)).find((candidate) => existsSync(candidate));
  if (folder) return folder;
  throw new FlotillaError(
    `This host has no machine ${JSON.stringify(name)}: \`pulumi stack output\` lists their names`,
  );
}

export async function powerOff(name: string): Promise<void> {
  await onHost(["power_off", findMachine(name)]);
}

export async function powerOn(name: string): Promise<void> {
  await onHost(["power_on", findMachine(name)]);
}

/** The process id of a running machine's init, which stands for its namespaces. */
export async function initOf(name: string): Promise<string> {
  const nspawn = readFileSync(join(findMachine(name), "nspawn.pid"), "utf8").trim();
  return (await run("pgrep", ["--parent", nspawn])).trim();
}

/** Runs a script on a machine as if at its console, so it needs no key and no network. */
export async function atConsole(name: string, script: string): Promise<string> {
  const env = { PATH: "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin" };
  // A shutdown stops every process. nsenter would stop with its child and never reap it, so init could never end.
  const enter = ["--no-fork", "--target", await initOf(name), "--all", "timeout", "--signal", "KILL", "300"];
  return (await run("nsenter", [...enter, "bash", "-ec", script], { env })).trim();
}
