import { compare, lt, minor, satisfies } from "semver";
import {
  type Architecture,
  type ArtifactName,
  type Component,
  type ImageName,
  checksumKey,
  componentOf,
  mirrorPath,
  officialSource,
} from "./artifacts";
import catalogue from "./catalogue.json";
import type { Config } from "./config/schema";
import { FlotillaError } from "./errors";

type Releases = Config["releases"];

/** What a cluster runs. It is kept in state, so that upgrading Flotilla upgrades no cluster. */
export interface Pins {
  versions: Record<Component, string>;
  images: Record<ImageName, string>;
}

export interface PinRequest {
  version?: string;
  versions: Releases["versions"];
  images: Releases["images"];
}

export interface Artifact {
  /** In the order to try them. */
  urls: string[];
  sha256: string;
}

/** Everything that a pool's machines download, and from where. */
export interface Release extends Pins {
  architecture: Architecture;
  artifacts: Partial<Record<ArtifactName, Artifact>>;
  /** In the order to try them. */
  registries: string[];
}

const knownChecksums: Record<string, string> = catalogue.checksums;

function kubernetesVersion(requested: string | undefined, pinned: string | undefined): string {
  if (requested === undefined) return pinned ?? catalogue.versions.kubernetes;
  if (requested.split(".").length === 3) return requested;
  if (pinned && satisfies(pinned, requested)) return pinned;
  const known = Object.keys(knownChecksums).flatMap((key) => /^kubelet\/(.*)\//.exec(key)?.[1] ?? []);
  const newest = known
    .filter((version) => satisfies(version, requested))
    .sort(compare)
    .at(-1);
  if (newest) return newest;
  throw new FlotillaError(
    `version is "${requested}": the catalogue has no such release, so name its patch, as in ${requested}.0`,
  );
}

/** Refuses to go back, or to skip, a minor version. It is given what runs, which an unfinished upgrade leaves behind the pins. */
export function requireUpgradable(running: Partial<Pins["versions"]>, wanted: Pins["versions"]): void {
  for (const [component, key] of [["kubernetes", "version"] as const, ["etcd", "releases.versions.etcd"] as const]) {
    const [from, to] = [running[component] ?? wanted[component], wanted[component]];
    const next = from.replace(/\.\d+\.\d+$/, `.${minor(from) + 1}`);
    const refusal = (why: string) =>
      new FlotillaError(`${key} is "${to}": the cluster runs ${from}, and cannot ${why}`);
    if (minor(to) < minor(from)) throw refusal(`go back a minor version. Use ${from} or later`);
    if (minor(to) > minor(from) + 1) throw refusal(`skip a minor version. Upgrade to ${next} first`);
  }
}

/**
 * Defaults stay as they were pinned until the Kubernetes version changes, and then only move forward. An image that
 * `pinnedBy` overrode was never a default.
 */
export function pin(request: PinRequest, pinned?: Pins, pinnedBy?: PinRequest): Pins {
  const kubernetes = kubernetesVersion(request.version, pinned?.versions.kubernetes);
  const base = pinned?.versions.kubernetes === kubernetes ? pinned : catalogue;
  const ahead = Object.entries(pinned?.versions ?? {}).filter(([name, version]) =>
    lt(base.versions[name as Component], version),
  );
  const versions = { ...base.versions, ...Object.fromEntries(ahead), ...request.versions, kubernetes };
  const defaults = Object.entries(base.images).filter(([name]) => !(name in (pinnedBy?.images ?? {})));
  return { versions, images: { ...catalogue.images, ...Object.fromEntries(defaults), ...request.images } };
}

/** The stack's own region first, then the others by name when fallback is on. */
export function nearestFirst<Item>(
  byRegion: Record<string, Item>,
  region: string | undefined,
  fallback: boolean,
): Item[] {
  return Object.entries(byRegion)
    .filter(([name]) => fallback || name === region)
    .sort(([a], [b]) => Number(b === region) - Number(a === region) || a.localeCompare(b, "en"))
    .map(([, item]) => item);
}

export interface ArtifactRequest {
  pins: Pins;
  architecture: Architecture;
  mirrors: string[];
  urls: Releases["urls"];
  checksums: Releases["checksums"];
}

/** Where machines find an artifact, and its sum if one is known. */
export function locate(name: ArtifactName, { pins, architecture, mirrors, urls, checksums }: ArtifactRequest) {
  const version = pins.versions[componentOf(name)];
  const key = checksumKey(name, version, architecture);
  const official = officialSource(name, version, architecture);
  const custom = urls[name]?.replaceAll("{version}", version).replaceAll("{arch}", architecture);
  const mirrored = mirrors.map((mirror) => `${mirror}/${mirrorPath(custom ?? official.url)}`);
  const sha256 = checksums[key] ?? (custom ? undefined : knownChecksums[key]);
  if (custom && !sha256)
    throw new FlotillaError(`releases.urls.${name} is set: add its SHA-256 sum to releases.checksums, as ${key}`);
  if (custom) return { key, official, sha256, urls: [...mirrored, custom] };
  return { key, official, sha256, urls: mirrored.length > 0 ? mirrored : [official.url] };
}

/** An image's reference in the nearest registry. */
export function imageOf(release: Release, name: ImageName): string {
  return release.images[name].replace(/^[^/]+/, (official) => registryOf(release) ?? official);
}

export const registryOf = ({ registries }: Release): string | undefined => registries[0]?.replace(/^\w+:\/\//, "");

/** A request that pins exactly these. */
export function requestFor({ versions: { kubernetes, ...versions }, images }: Pins): PinRequest {
  return { version: kubernetes, versions, images };
}
