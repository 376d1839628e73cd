import { spawnSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { FlotillaError } from "../../model/errors";
import { sshUser } from "../../model/names";
import { scratchFolder } from "../scratch";
import { findCluster, findMachine, type StackOptions } from "../state";

/** Runs the system's `ssh` with the cluster's key and the machine's pinned host key, and returns its exit status. */
export async function ssh(name: string, command: string[], options: StackOptions): Promise<number> {
  const cluster = await findCluster(options);
  const { sshAddress, hostKey } = findMachine(cluster, name);
  const folder = scratchFolder();
  const [key, knownHosts] = [join(folder, "key"), join(folder, "known_hosts")];
  writeFileSync(key, cluster.pki.ssh.privateKey, { mode: 0o600 });
  writeFileSync(knownHosts, `${name} ${hostKey}\n`);
  const settings = [
    `UserKnownHostsFile="${knownHosts}"`,
    `HostKeyAlias=${name}`,
    "HostKeyAlgorithms=ssh-ed25519",
    "StrictHostKeyChecking=yes",
    "UpdateHostKeys=no",
    "IdentitiesOnly=yes",
  ];
  const args = [
    "-i",
    key,
    ...settings.flatMap((setting) => ["-o", setting]),
    "--",
    `${sshUser}@${sshAddress}`,
    ...command,
  ];
  const { status, error } = spawnSync("ssh", args, { stdio: "inherit" });
  if (error) throw new FlotillaError("`ssh` is not on the PATH: install OpenSSH's client");
  return status ?? 1;
}
