import { fragment } from "../../../fragments/load";
import { ports } from "../../../model/addresses";
import { archivePrograms } from "../../../model/artifacts";
import type { ClusterSettings, KeyPair, Machine, PoolSettings } from "../../../model/cluster";
import { FlotillaError, messageOf, refuse } from "../../../model/errors";
import type { Facts } from "../../../model/facts";
import { preflight } from "../../../model/preflight";
import { artifactsOf, packagesOf } from "../../../model/software";
import type { Dial } from "../../../remote/https";
import { type Call, program } from "../../../remote/shell";
import { SshConnection, type Streams } from "../../../remote/ssh";
import { report } from "../provider";
import { parseFacts } from "./facts";

/** How many machines of a pool are worked on at once. */
export const concurrency = 50;

type Script = "common" | "observe" | "first-contact" | "download" | "service" | "etcd";

/** One process serves all of a run's resources, so they share one connection to each machine. */
const connections = new Map<string, Promise<SshConnection>>();

/** Reports a step, and names it and its machine if it fails. */
export async function step<Result>(machine: string, description: string, work: () => Promise<Result>): Promise<Result> {
  report(machine, description);
  return work().catch((error: unknown) => {
    throw new FlotillaError(`${machine}: failed at "${description}": ${messageOf(error)}`, { cause: error });
  });
}

export class MachineClient {
  /** @param firstHostKey Accepted beside the lasting host key, at first contact only. */
  constructor(
    readonly machine: Machine,
    private readonly sshKey: KeyPair,
    private readonly firstHostKey?: string,
  ) {}

  private connect(): Promise<SshConnection> {
    const { id, sshAddress, hostKey } = this.machine;
    const existing = connections.get(id);
    if (existing) return existing;
    const hostKeys = [hostKey, ...(this.firstHostKey ? [this.firstHostKey] : [])];
    const connection = SshConnection.open({ host: sshAddress, privateKey: this.sshKey.privateKey, hostKeys });
    const forget = () => connections.delete(id);
    connections.set(id, connection);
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

  async observe(): Promise<Facts> {
    return parseFacts(await this.run("observe", [["observe_host", this.machine.address], ["observe_services"]]));
  }

  /** Stops services in order. With keepalived among them, the cluster's address is handed over gently first. */
  async stepDown({ endpoint, timeouts }: ClusterSettings, services: string[]): Promise<void> {
    const release: Call[] = services.includes("keepalived") ? [["release_address", endpoint.address, ports.api]] : [];
    await this.run("service", [["lock"], ...release, ["stop_services", ...services]], timeouts.service);
  }

  async download(pool: readonly Machine[], { cluster, release }: PoolSettings): Promise<void> {
    const artifacts = artifactsOf(this.machine.role, cluster.network.cni).flatMap((name) => {
      const artifact = release.artifacts[name];
      return artifact ? [{ name, members: archivePrograms[name]?.join(" ") ?? "", ...artifact }] : [];
    });
    const calls: Call[] = [
      ["lock"],
      ["install_packages", ...packagesOf(this.machine, pool)],
      ...artifacts.map(({ name, sha256, members, urls }): Call => ["fetch", name, sha256, members, ...urls]),
      ["await_downloads"],
      ["keep_only", ...artifacts.map(({ sha256 }) => sha256)],
    ];
    const output = await this.run("download", calls, 3600);
    for (const [, note = ""] of output.matchAll(/^ *note (.*)$/gm)) report(this.machine.name, note);
  }
}

export function requireFit(machine: Machine, facts: Facts, settings: PoolSettings): void {
  refuse(`${machine.name} cannot be a ${machine.role}`, [...preflight(machine, facts, settings)]);
}
