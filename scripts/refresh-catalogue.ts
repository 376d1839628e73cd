// Adds the sums of new releases to model/catalogue.json. Run it with `npm run catalogue`.
import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import pLimit from "p-limit";
import { gte, major, minor, patch } from "semver";
import { architectures, artifactNames, checksumKey, componentOf, officialSource } from "../model/artifacts";
import type { Component, Source } from "../model/artifacts";
import { fetchChecksum } from "../remote/checksum";

const OLDEST_MINOR = 32;
const RELEASES_URL = "https://dl.k8s.io/release";
const MARKER_TIMEOUT_MS = 30_000;
const PARALLEL_REQUESTS = 8;

interface Catalogue {
  versions: Record<Component, string>;
  images: Record<string, string>;
  checksums: Record<string, string>;
}

/** Everything a refresh asks of the network. */
export interface Upstream {
  /** The text of a release marker, such as `stable-1.36.txt`. */
  marker(name: string): Promise<string>;
  checksum(source: Source): Promise<string>;
}

/** Reads the markers under `releasesUrl`, and each sum from its artifact's own source. */
export function upstreamAt(releasesUrl: string): Upstream {
  return {
    async marker(name) {
      const response = await fetch(`${releasesUrl}/${name}`, {
        signal: AbortSignal.timeout(MARKER_TIMEOUT_MS),
      });
      if (!response.ok) throw new Error(`${response.url} answered ${response.status}`);
      return response.text();
    },
    checksum: fetchChecksum,
  };
}

async function markedRelease(upstream: Upstream, marker: string): Promise<string> {
  const text = await upstream.marker(marker).catch(explain(`cannot read ${marker}`));
  const release = /^v(1\.\d+\.\d+)$/.exec(text.trim())?.[1];
  if (!release) {
    throw new Error(`${marker} names no final release: ${JSON.stringify(text.slice(0, 60))}`);
  }
  return release;
}

/** Every final release of every supported minor, oldest first. */
async function kubernetesReleases(upstream: Upstream): Promise<string[]> {
  const newestMinor = minor(await markedRelease(upstream, "stable.txt"));
  const releases: string[] = [];
  for (let each = OLDEST_MINOR; each <= newestMinor; each++) {
    const marker = `stable-1.${each}.txt`;
    const newest = await markedRelease(upstream, marker);
    if (minor(newest) !== each) throw new Error(`${marker} names ${newest}, of another minor`);
    releases.push(...Array.from({ length: patch(newest) + 1 }, (_, n) => `1.${each}.${n}`));
  }
  return releases;
}

/** Never moves back, so a stale marker cannot turn into a downgrade for users. */
function newestPatch(current: string, releases: string[]): string {
  const line = `${major(current)}.${minor(current)}.`;
  const candidates = releases.filter((each) => each.startsWith(line) && gte(each, current));
  return candidates.at(-1) ?? current;
}

function missingSums(catalogue: Catalogue, releases: string[]): { key: string; source: Source }[] {
  const wanted = artifactNames.flatMap((name) => {
    const component = componentOf(name);
    const versions = component === "kubernetes" ? releases : [catalogue.versions[component]];
    return versions.flatMap((version) =>
      architectures.map((architecture) => ({
        key: checksumKey(name, version, architecture),
        source: officialSource(name, version, architecture),
      })),
    );
  });
  return wanted.filter(({ key }) => !(key in catalogue.checksums));
}

async function fetchMissingSums(
  catalogue: Catalogue,
  releases: string[],
  upstream: Upstream,
): Promise<[key: string, sum: string][]> {
  const limit = pLimit(PARALLEL_REQUESTS);
  try {
    return await limit.map(missingSums(catalogue, releases), async ({ key, source }) => [
      key,
      await upstream.checksum(source).catch(explain(`cannot get the sum of ${key}`)),
    ]);
  } finally {
    // After one failure nothing is written, so the waiting requests are of no use.
    limit.clearQueue();
  }
}

/** Refreshes the file, wholly or not at all, and returns one line for each change. */
export async function refreshCatalogue(file: string, upstream: Upstream): Promise<string[]> {
  const catalogue = JSON.parse(await readFile(file, "utf8")) as Catalogue;
  const releases = await kubernetesReleases(upstream);
  const added = await fetchMissingSums(catalogue, releases, upstream);
  const kubernetes = newestPatch(catalogue.versions.kubernetes, releases);

  const sums = [...Object.entries(catalogue.checksums), ...added];
  const refreshed: Catalogue = {
    ...catalogue,
    versions: { ...catalogue.versions, kubernetes },
    checksums: Object.fromEntries(sums.sort(([a], [b]) => (a < b ? -1 : 1))),
  };
  await writeFile(file, `${JSON.stringify(refreshed, null, 2)}\n`);

  const changes = added.map(([key, sum]) => `added ${key} ${sum}`);
  if (kubernetes !== catalogue.versions.kubernetes) {
    changes.push(`moved the default from ${catalogue.versions.kubernetes} to ${kubernetes}`);
  }
  return changes;
}

function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

function explain(what: string): (cause: unknown) => never {
  return (cause) => {
    throw new Error(`${what}: ${messageOf(cause)}`, { cause });
  };
}

if (require.main === module) {
  // This runs from dist/scripts, and the file to change is the source, not its copy in dist.
  const file = join(__dirname, "..", "..", "model", "catalogue.json");
  refreshCatalogue(file, upstreamAt(RELEASES_URL)).then(
    (changes) => {
      console.log(changes.join("\n") || "The catalogue is up to date.");
    },
    (error: unknown) => {
      console.error(`The catalogue was not refreshed: ${messageOf(error)}`);
      process.exitCode = 1;
    },
  );
}
