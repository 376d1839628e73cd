import { existsSync, readdirSync } from "node:fs";
import { FlotillaError } from "../model/errors";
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
