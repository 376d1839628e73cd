import { createHash } from "node:crypto";
import type { ArtifactName } from "./artifacts";
import type { AuthorityName } from "./cluster";

export interface CertificateRequest {
  authority: AuthorityName;
  commonName: string;
  groups?: string[];
  /** DNS names and addresses. With any, the certificate can serve. */
  names?: string[];
  /** Whether it can authenticate as a client. */
  client: boolean;
}

export interface ServiceFile {
  path: string;
  content: string;
  /** Readable by the service alone. */
  secret?: boolean;
  /** Read only when the service first starts, so a change is written without a restart. */
  passive?: boolean;
}

export interface ServiceCertificate {
  /** Written to this path with `.crt` and `.key` added. */
  path: string;
  request: CertificateRequest;
  /** The authority's certificate, so that a new authority means a new certificate. */
  issuer: string;
}

export interface Program {
  path: string;
  artifact: ArtifactName;
  sha256: string;
  member: string;
}

/** A systemd service, and everything on the machine that belongs to it alone. */
export interface Service {
  name: string;
  user?: string;
  /** Recorded for the services that cannot go from any version to any other. */
  version?: string;
  files: ServiceFile[];
  certificates?: ServiceCertificate[];
  programs?: Program[];
  /** Takes a change by reloading, which keeps its connections. */
  reloads?: boolean;
  /** A command that succeeds when the service is healthy. */
  probe?: string[];
}

/** Left on the machine once a service runs healthily as it should. */
export interface ServiceRecord {
  /** Digests by path. */
  parts: Record<string, string>;
  version?: string;
  /** When its certificates are due for renewal. */
  renewAt?: string;
  expiresAt?: string;
}

export interface ServiceFacts {
  /** Missing when a change was begun and not finished. */
  record?: ServiceRecord;
  /** Whether its files are still as Flotilla wrote them. */
  intact: boolean;
  active: boolean;
}

export interface Change {
  service: string;
  /** `repair` restarts a service that cannot be relied on as it is; `restart`, one that works. */
  action: "install" | "repair" | "restart" | "write" | "remove";
  reason: string;
  /** Whether one of its programs is replaced. */
  upgrade?: boolean;
}

export const digestOf = (value: unknown) =>
  createHash("sha256").update(JSON.stringify(value)).digest("hex").slice(0, 16);

export function partsOf({ files, certificates = [], programs = [] }: Service): ServiceRecord["parts"] {
  return Object.fromEntries([
    ...files.map(({ path, content }) => [path, digestOf(content)] as const),
    ...certificates.map(({ path, request, issuer }) => [`${path}.crt`, digestOf([request, issuer])] as const),
    ...programs.map(({ path, sha256 }) => [path, sha256.slice(0, 16)] as const),
  ]);
}

export const hasPassed = (time: string | undefined, now = new Date()): boolean =>
  time !== undefined && new Date(time) <= now;

function changeOf(service: Service, facts: ServiceFacts | undefined, now: Date): Omit<Change, "service"> | undefined {
  if (!facts) return { action: "install", reason: "it is new" };
  if (!facts.record) return { action: "repair", reason: "its last change did not finish" };
  if (!facts.active) return { action: "repair", reason: "it is not running" };
  if (hasPassed(facts.record.expiresAt, now)) return { action: "repair", reason: "its certificates have expired" };

  const [had, wanted] = [facts.record.parts, partsOf(service)];
  const changed = Object.keys({ ...had, ...wanted }).filter((path) => had[path] !== wanted[path]);
  const reason = `${changed.map((path) => path.replace(/.*\//, "")).join(", ")} changed`;
  if (changed.some((path) => !service.files.some((file) => file.path === path && file.passive))) {
    return { action: "restart", reason, upgrade: service.programs?.some(({ path }) => changed.includes(path)) };
  }
  if (!facts.intact) return { action: "restart", reason: "its files were edited on the machine" };
  if (hasPassed(facts.record.renewAt, now)) {
    return { action: "restart", reason: "its certificates are due for renewal" };
  }
  return changed.length > 0 ? { action: "write", reason } : undefined;
}

/** What a machine needs for its services to be as wanted. */
export function changesOf(wanted: readonly Service[], found: Record<string, ServiceFacts>, now: Date): Change[] {
  const unwanted = Object.keys(found).filter((name) => !wanted.some((service) => service.name === name));
  return [
    ...wanted.flatMap((service) => {
      const change = changeOf(service, found[service.name], now);
      return change ? [{ service: service.name, ...change }] : [];
    }),
    ...unwanted.map((service): Change => ({ service, action: "remove", reason: "it is no longer needed" })),
  ];
}
