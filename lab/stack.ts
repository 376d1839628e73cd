import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { parse, stringify } from "yaml";
import type { MachineInfo } from "../components/pool-parts";
import { Kubernetes } from "../remote/kubernetes";
import { run } from "./build";
import { labEnvironment } from "./environment";
import { projectRoot } from "./paths";

export interface Outputs extends Record<"masters" | "minions" | "balancers", MachineInfo[]> {
  kubeconfig: string;
  endpoint: string;
}

export interface Running {
  child: ChildProcess;
  /** All that it has printed so far. */
  output(): string;
  ended: Promise<{ ok: boolean; output: string }>;
}

interface Kubeconfig {
  clusters: { cluster: Record<string, string> }[];
  users: { user: Record<string, string> }[];
}

export function apiOf(kubeconfig: string): Kubernetes {
  const { clusters, users } = parse(kubeconfig) as Kubeconfig;
  const fields = { ...clusters[0]?.cluster, ...users[0]?.user };
  const pem = (name: string) => Buffer.from(fields[`${name}-data`] ?? "", "base64").toString();
  return new Kubernetes(fields.server ?? "", {
    ca: pem("certificate-authority"),
    cert: pem("client-certificate"),
    key: pem("client-key"),
  });
}

/** A throw-away stack for tests and benchmarks, run by the real `pulumi`. It is the ready-made one unless `cwd` says otherwise. */
export class LabStack {
  readonly folder = mkdtempSync(join(tmpdir(), "flotilla-stack-"));
  readonly env: NodeJS.ProcessEnv = { ...labEnvironment(), PULUMI_BACKEND_URL: `file://${this.folder}` };

  private constructor(
    readonly name: string,
    private readonly cwd: string,
  ) {}

  static async create(name: string, config: object = {}, cwd = projectRoot): Promise<LabStack> {
    const stack = new LabStack(name, cwd);
    rmSync(stack.configFile, { force: true });
    await stack.run("pulumi", "stack", "init", name);
    stack.configure(config);
    return stack;
  }

  private get configFile(): string {
    return join(this.cwd, `Pulumi.${this.name}.yaml`);
  }

  /** Sets these keys under `flotilla:`, and leaves the others. */
  configure(values: object): void {
    const file = parse(readFileSync(this.configFile, "utf8")) as { config?: object };
    const own = Object.entries(values).map(([key, value]: [string, unknown]) => [`flotilla:${key}`, value] as const);
    writeFileSync(this.configFile, stringify({ ...file, config: { ...file.config, ...Object.fromEntries(own) } }));
  }

  run(command: string, ...args: string[]): Promise<string> {
    return run(command, args, { cwd: this.cwd, env: this.env });
  }

  start(command: string, ...args: string[]): Running {
    const child = spawn(command, [...args, "--stack", this.name], {
      cwd: this.cwd,
      env: this.env,
      stdio: ["ignore", "pipe", "pipe"],
    });
    let output = "";
    for (const stream of [child.stdout, child.stderr]) stream.on("data", (data: Buffer) => (output += data.toString()));
    return {
      child,
      output: () => output,
      ended: once(child, "close").then(([status]) => ({ ok: status === 0, output })),
    };
  }

  async pulumi(...args: string[]): Promise<string> {
    const { ok, output } = await this.start("pulumi", ...args).ended;
    if (!ok) throw new Error(`pulumi ${args.join(" ")} failed:\n${output.slice(-6000)}`);
    return output;
  }

  async outputs(): Promise<Outputs> {
    return JSON.parse(
      await this.run("pulumi", "stack", "output", "--json", "--show-secrets", "--stack", this.name),
    ) as Outputs;
  }

  async remove(): Promise<void> {
    await this.pulumi("cancel", "--yes");
    await this.pulumi("destroy", "--yes", "--skip-preview");
    await this.run("pulumi", "stack", "rm", "--yes", this.name);
    rmSync(this.folder, { recursive: true });
  }
}
