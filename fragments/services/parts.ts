// What the services are built from.
import { stringify } from "yaml";
import { apiUrl } from "../../model/addresses";
import { type ArtifactName, archivePrograms } from "../../model/artifacts";
import type { AuthorityName, Machine, PoolSecrets, PoolSettings, Roster } from "../../model/cluster";
import type { Facts } from "../../model/facts";
import { kubeconfigOf } from "../../model/kubeconfig";
import { trustedBy } from "../../model/rotation";
import type { CertificateRequest, Program, ServiceCertificate, ServiceFile } from "../../model/service";
import { filled, fragment } from "../load";

/** All that a machine's services depend on. */
export interface Context<Settings extends PoolSettings = PoolSettings> extends PoolSecrets {
  machine: Machine;
  facts: Facts;
  roster: Roster<Settings>;
}

export type Flags = Record<string, string | number | boolean>;

/** One argument of `ExecStart`, which systemd must neither split nor expand. */
export function unitWord(word: string): string {
  const escaped = word
    .replace(/["\\]/g, "\\$&")
    .replace(/[$%]/g, "$&$&")
    .replace(/\p{Cc}/gu, (control) => `\\u${control.charCodeAt(0).toString(16).padStart(4, "0")}`);
  return /^[\w=/:,.-]+$/.test(word) ? word : `"${escaped}"`;
}

export const sandboxFor = (user: string): string => `User=${user}\n${fragment("units/sandbox.conf").trim()}`;

export function unit(name: string, program: string, flags: Flags, values: Record<string, string> = {}): ServiceFile {
  const words = [program, ...Object.entries(flags).map(([flag, value]) => `--${flag}=${value}`)];
  const command = words.map(unitWord).join(" \\\n  ");
  return {
    path: `/etc/systemd/system/${name}.service`,
    content: filled(`units/${name}.service`, { command, sandbox: sandboxFor(name), ...values }),
  };
}

export function programs({ roster }: Context, artifact: ArtifactName, folder = "/usr/local/bin"): Program[] {
  const sha256 = roster.settings.release.artifacts[artifact]?.sha256;
  if (!sha256) throw new Error(`the release has no ${artifact}`);
  return (archivePrograms[artifact] ?? [artifact]).map((member) => ({
    path: `${folder}/${member}`,
    artifact,
    sha256,
    member,
  }));
}

export const curl = (url: string, ...options: string[]): string[] => [
  "curl",
  "-sf",
  "--noproxy",
  "*",
  "-m",
  "3",
  ...options,
  url,
];

/** A service's own folder. Each method adds a file to it, and returns the file's path. */
export class Folder {
  readonly files: ServiceFile[] = [];
  readonly certificates: ServiceCertificate[] = [];

  constructor(
    private readonly context: Context,
    private readonly service: string,
  ) {}

  path(name: string): string {
    return `/etc/kubernetes/${this.service}/${name}`;
  }

  file(name: string, content: string, options: Partial<ServiceFile> = {}): string {
    const path = this.path(name);
    if (!this.files.some((file) => file.path === path)) this.files.push({ path, content, ...options });
    return path;
  }

  yaml(name: string, data: object, options?: Partial<ServiceFile>): string {
    // Kubernetes reads YAML 1.1, in which an unquoted `no` is not text.
    return this.file(name, stringify(data, { version: "1.1", sortMapEntries: true }), options);
  }

  authority(name: AuthorityName): string {
    return this.file(`${name}-ca.crt`, trustedBy(this.context.pki, name));
  }

  certificate(name: string, request: CertificateRequest): { crt: string; key: string } {
    const path = this.path(name);
    this.certificates.push({ path, request, issuer: this.context.pki.authorities[request.authority].certificate });
    return { crt: `${path}.crt`, key: `${path}.key` };
  }

  /** A master uses its own API server, so it depends on no balancer letting it reach itself. */
  kubeconfig(commonName: string, ...groups: string[]): string {
    const { machine, roster } = this.context;
    const server = apiUrl(machine.role === "master" ? machine.address : roster.settings.cluster.endpoint.address);
    const { crt, key } = this.certificate("client", { authority: "kubernetes", commonName, groups, client: true });
    const cluster = { server, "certificate-authority": this.authority("kubernetes") };
    return this.yaml("kubeconfig", kubeconfigOf("local", cluster, { "client-certificate": crt, "client-key": key }), {
      secret: true,
    });
  }
}
