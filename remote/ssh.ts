import { type Duplex, Readable, type Writable } from "node:stream";
import { text } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
import { promisify } from "node:util";
import { Client, type ClientChannel, type ServerHostKeyAlgorithm } from "ssh2";
import { ports } from "../model/addresses";
import { FlotillaError } from "../model/errors";
import { sshUser } from "../model/names";
import { quote } from "./shell";
import { within } from "./wait";

export interface SshTarget {
  host: string;
  port?: number;
  user?: string;
  /** Without it, the SSH agent's keys are tried. */
  privateKey?: string;
  /** A connection to the host that is already open, such as through another. */
  socket?: Duplex;
  /** The host keys to accept, as lines of `authorized_keys`. */
  hostKeys: string[];
}

export interface Streams {
  input?: Readable;
  /** Without it, what the command prints is returned. */
  output?: Writable;
}

const graceSeconds = 5;
const connectSeconds = 15;

/** A host offers one of its keys, so it must be asked for the kind that is known. */
export function algorithmsOf(hostKey: string): string[] {
  const [type = ""] = hostKey.split(" ");
  return type === "ssh-rsa" ? ["rsa-sha2-512", "rsa-sha2-256"] : [type];
}

export class SshConnection {
  private constructor(
    private readonly client: Client,
    readonly closed: Promise<void>,
    private readonly isRoot: boolean,
  ) {}

  static open({
    host,
    port = ports.ssh,
    user = sshUser,
    privateKey,
    socket,
    hostKeys,
  }: SshTarget): Promise<SshConnection> {
    return new Promise((resolve, reject) => {
      const client = new Client();
      const closed = new Promise<void>((done) => client.once("close", done));
      client
        .on("error", (error) => reject(new FlotillaError(`SSH to ${host}: ${error.message}`)))
        .on("close", () => reject(new FlotillaError(`SSH to ${host}: the connection was closed`)))
        .on("ready", () => resolve(new SshConnection(client.setNoDelay(true), closed, user === "root")))
        .connect({
          host,
          port,
          sock: socket,
          username: user,
          ...(privateKey ? { privateKey } : { agent: process.env.SSH_AUTH_SOCK }),
          algorithms: { serverHostKey: [...new Set(hostKeys.flatMap(algorithmsOf))] as ServerHostKeyAlgorithm[] },
          hostVerifier: (offered: Buffer) => hostKeys.some((key) => key.split(" ")[1] === offered.toString("base64")),
          readyTimeout: connectSeconds * 1000,
          keepaliveInterval: 5_000,
          keepaliveCountMax: 6,
        });
    });
  }

  /** Runs a command as root. A failure carries what it said on standard error. */
  async stream(command: readonly string[], streams: Streams, seconds: number): Promise<string> {
    // On a hung disk sshd still answers, while not even `timeout` can start.
    return within(seconds + graceSeconds * 2, this.exec(command, streams, seconds), () => {
      this.client.destroy();
      return `it hung for more than ${seconds} s`;
    });
  }

  private async exec(command: readonly string[], { input, output }: Streams, seconds: number): Promise<string> {
    const line = `${this.isRoot ? "" : "sudo -n "}timeout --kill-after ${graceSeconds} ${seconds} ${command.map(quote).join(" ")}`;
    const channel = await promisify<string, ClientChannel>(this.client.exec.bind(this.client))(line);
    const exit = new Promise<unknown>((resolve) => channel.once("close", resolve));
    // A command that ends early stops reading, and its status says why.
    pipeline(input ?? Readable.from([]), channel.stdin).catch(() => channel.close());
    const printed = output ? pipeline(channel.stdout, output).then(() => "") : text(channel);
    const [status, stdout, stderr] = await Promise.all([exit, printed, text(channel.stderr)]);
    if (status === 0) return stdout;
    if (typeof status !== "number") throw new FlotillaError("the SSH connection was lost");
    const reason = status === 124 ? `it did not finish within ${seconds} s` : `it ended with status ${status}`;
    throw new FlotillaError(
      [status === 124 || stderr === "" ? reason : "", stderr.trimEnd()].filter(Boolean).join("\n"),
    );
  }

  /** Runs a bash program as root, and returns what it printed. */
  run(program: string, seconds: number): Promise<string> {
    return this.stream(["bash", "-s"], { input: Readable.from([program]) }, seconds);
  }

  /** A TCP connection made from the machine. */
  tunnel(host: string, port: number): Promise<Duplex> {
    const opening = promisify(this.client.forwardOut.bind(this.client))("127.0.0.1", 0, host, port);
    return within(connectSeconds, opening, () => {
      opening.then(
        (late) => late.destroy(),
        () => undefined,
      );
      return `no answer within ${connectSeconds} s`;
    });
  }
}
