import { spawnSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { ports } from "../../model/addresses";
import type { SshHost } from "../../model/cluster";
import { FlotillaError } from "../../model/errors";
import { sshUser } from "../../model/names";
import { HostClient, pathOfKey } from "../../providers/dynamic/pool/host-client";
import { algorithmsOf } from "../../remote/ssh";
import { scratchFolder } from "../scratch";
import { findCluster, findMachine, type StackOptions } from "../state";

const pathWord = (path: string) => JSON.stringify(path.replaceAll("%", "%%"));

/** Runs the system's `ssh` with the pinned host keys, and returns its exit status. */
export async function ssh(part: string, command: string[], options: StackOptions): Promise<number> {
  const cluster = await findCluster(options);
  // Whole words of one machine's name will do, such as `master-0`.
  const [only, another] = cluster.machines.filter(({ name }) => `-${name}-`.includes(`-${part}-`));
  const machine = only && !another ? only : findMachine(cluster, part);
  const { name } = machine;
  const jump = await new HostClient(machine, cluster.pki.ssh).jump();
  const folder = scratchFolder();
  const write = (file: string, content: string) => {
    writeFileSync(join(folder, file), content, { mode: 0o600 });
    return join(folder, file);
  };
  const entry = (alias: string, { sshAddress, hostKey, login }: SshHost) => {
    const key = login ? login.keyFile && pathOfKey(login.keyFile) : write("key", cluster.pki.ssh.privateKey);
    return [
      `Host ${alias}`,
      `HostName ${sshAddress}`,
      `Port ${login?.port ?? ports.ssh}`,
      `User ${login?.user ?? sshUser}`,
      `HostKeyAlias ${alias}`,
      `UserKnownHostsFile ${pathWord(write(`${alias}.pub`, `${alias} ${hostKey}\n`))}`,
      `HostKeyAlgorithms ${algorithmsOf(hostKey).join()}`,
      "StrictHostKeyChecking yes",
      "UpdateHostKeys no",
      ...(key ? [`IdentityFile ${pathWord(key)}`, "IdentitiesOnly yes"] : []),
    ];
  };
  const config = [...entry(name, machine), ...(jump ? ["ProxyJump jump_host", ...entry("jump_host", jump)] : [])];
  const args = ["-F", write("config", `${config.join("\n")}\n`), "--", name, ...command];
  const { status, error } = spawnSync("ssh", args, { stdio: "inherit" });
  if (error) throw new FlotillaError("`ssh` is not on the PATH: install OpenSSH's client");
  return status ?? 1;
}
