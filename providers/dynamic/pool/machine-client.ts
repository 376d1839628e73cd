import { ports } from "../../../model/addresses";
import { archivePrograms } from "../../../model/artifacts";
import type { ClusterSettings, KeyPair, Machine, PoolSettings, Roster } from "../../../model/cluster";
import { FlotillaError, messageOf, refuse } from "../../../model/errors";
import type { Facts } from "../../../model/facts";
import { preflight } from "../../../model/preflight";
import { artifactsOf, packagesOf } from "../../../model/software";
import type { Call } from "../../../remote/shell";
import { report } from "../provider";
import { parseFacts } from "./facts";
import { HostClient } from "./host-client";

/** How many machines of a pool are worked on at once. */
export const concurrency = 50;

/** Reports a step, and names it and its machine if it fails. */
export async function step<Result>(machine: string, description: string, work: () => Promise<Result>): Promise<Result> {
  report(machine, description);
  return work().catch((error: unknown) => {
    throw new FlotillaError(`${machine}: failed at "${description}": ${messageOf(error)}`, { cause: error });
  });
}

export class MachineClient extends HostClient {
  constructor(
    readonly machine: Machine,
    sshKey: KeyPair,
    firstHostKey?: string,
  ) {
    super(machine, sshKey, firstHostKey);
  }

  async observe(): Promise<Facts> {
    return parseFacts(await this.run("observe", [["observe_host", this.machine.address], ["observe_services"]]));
  }

  /** Stops services in order. With keepalived among them, the cluster's address is handed over gently first. */
  async stepDown({ endpoint, timeouts }: ClusterSettings, services: string[]): Promise<void> {
    const release: Call[] = services.includes("keepalived") ? [["release_address", endpoint.address, ports.api]] : [];
    await this.run("service", [["lock"], ...release, ["stop_services", ...services]], timeouts.service);
  }

  async download(pool: Pick<Roster, "machines" | "settings">): Promise<void> {
    const { cluster, release } = pool.settings;
    const artifacts = artifactsOf(this.machine.role, cluster.network.cni).flatMap((name) => {
      const artifact = release.artifacts[name];
      return artifact ? [{ name, members: archivePrograms[name]?.join(" ") ?? "", ...artifact }] : [];
    });
    const calls: Call[] = [
      ["lock"],
      ["trust", cluster.trustedCertificates ?? ""],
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
