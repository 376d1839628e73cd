// Runs Flotilla's scripts on anything that it can log in to, directly or through a jump host.
import { existsSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import { utils } from "ssh2";
import { fragment } from "../../../fragments/load";
import { ports } from "../../../model/addresses";
import type { KeyPair, Login, SshHost } from "../../../model/cluster";
import { FlotillaError, messageOf } from "../../../model/errors";
import type { Dial } from "../../../remote/https";
import { type Call, program } from "../../../remote/shell";
import { SshConnection, type Streams } from "../../../remote/ssh";
import { FinalError } from "../../../remote/wait";

type Script = "common" | "observe" | "first-contact" | "download" | "service" | "etcd" | "tenancy";

/** It says nothing about the host behind the jump hosts. */
export class JumpError extends FlotillaError {}

/** One process serves all of a run's resources, so they share one connection to each host. */
const connections = new Map<string, Promise<SshConnection>>();

export const pathOfKey = (keyFile: string): string => keyFile.replace(/^~(?=\/)/, homedir());

/** Nothing stands for the SSH agent. */
export function keyOf({ keyFile, user }: Login): string | undefined {
  if (keyFile === undefined) {
    if (process.env.SSH_AUTH_SOCK) return undefined;
    throw new FinalError(`There is no key to log in as ${user} with: set keyFile, or start an SSH agent`);
  }
  const refusal = (cause: string) => new FinalError(`keyFile is ${JSON.stringify(keyFile)}: ${cause}`);
  if (!existsSync(pathOfKey(keyFile))) throw refusal("there is no such file");
  const text = readFileSync(pathOfKey(keyFile), "utf8");
  const key = utils.parseKey(text);
  if (!(key instanceof Error) && key.isPrivateKey()) return text;
  throw refusal(
    "it holds no private key, or one with a passphrase. For that, add it to the SSH agent and unset keyFile",
  );
}

export class HostClient {
  /**
   * @param host Its `id` tells it from an earlier machine with the same address and key.
   * @param firstHostKey Accepted beside the lasting host key, at first contact only.
   */
  constructor(
    private readonly host: SshHost & { id?: string },
    private readonly sshKey?: KeyPair,
    private readonly firstHostKey?: string,
  ) {}

  /** The first of its jump hosts to answer, if it has any. */
  async jump(): Promise<SshHost | undefined> {
    const attempts = this.host.jumps?.map((jump) => new HostClient(jump, this.sshKey).connect().then(() => jump));
    if (!attempts?.length) return undefined;
    return Promise.any(attempts).catch((error: unknown) => {
      const errors: unknown[] = (error as AggregateError).errors;
      const final = errors.find((cause) => cause instanceof FinalError);
      throw final ?? new JumpError(`no jump host answers: ${errors.map(messageOf).join("; ")}`);
    });
  }

  private async open(): Promise<SshConnection> {
    const { sshAddress: host, hostKey, login } = this.host;
    const { port = ports.ssh, user } = login ?? {};
    const privateKey = login ? keyOf(login) : this.sshKey?.privateKey;
    const jump = await this.jump();
    const socket = await (jump && new HostClient(jump, this.sshKey))?.dial(host, port).catch((error: unknown) => {
      throw new FlotillaError(`SSH to ${host} through ${jump?.sshAddress}: ${messageOf(error)}`);
    });
    const hostKeys = [hostKey, ...(this.firstHostKey ? [this.firstHostKey] : [])];
    return SshConnection.open({ host, port, user, privateKey, socket, hostKeys });
  }

  private connect(): Promise<SshConnection> {
    const { id, sshAddress, hostKey, login } = this.host;
    const key = JSON.stringify([id, sshAddress, hostKey, login]);
    const existing = connections.get(key);
    if (existing) return existing;
    const connection = this.open();
    const forget = () => connections.delete(key);
    connections.set(key, connection);
    void connection.then(({ closed }) => closed.then(forget), forget);
    return connection;
  }

  readonly dial: Dial = async (host, port) => (await this.connect()).tunnel(host, port);

  /** Calls functions of one of the scripts in `fragments/scripts`, as root. */
  async run(script: Script, calls: readonly Call[], seconds = 60): Promise<string> {
    const library = [...new Set(["common", script])].map((name) => fragment(`scripts/${name}.sh`)).join("\n");
    return (await this.connect()).run(program(library, calls), seconds);
  }

  async stream(command: readonly string[], streams: Streams): Promise<void> {
    await (await this.connect()).stream(command, streams, 3600);
  }
}
