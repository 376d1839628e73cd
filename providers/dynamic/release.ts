// Pins what a pool runs, and resolves it to URLs and sums.
import { type ArtifactName, componentOf } from "../../model/artifacts";
import { FlotillaError, messageOf } from "../../model/errors";
import { type ArtifactRequest, locate, pin, type PinRequest, type Release } from "../../model/release";
import { fetchChecksum } from "../../remote/checksum";
import { allOf } from "../../remote/wait";
import { isKnown, type Provider, report, type State, updateIfChanged } from "./provider";

export interface ReleaseInputs extends Omit<ArtifactRequest, "pins"> {
  request: PinRequest;
  names: ArtifactName[];
  registries: string[];
}

export interface ReleaseOut {
  release: Release;
  /** Sums that were taken from their official sources, so that each is taken only once. */
  taken: Record<string, string>;
}

async function resolve(inputs: ReleaseInputs, before?: State<ReleaseInputs, ReleaseOut>): Promise<{ out: ReleaseOut }> {
  const pins = pin(inputs.request, before?.out.release, before?.request);
  const taken = { ...before?.out.taken };
  const artifacts = await allOf(
    inputs.names.map(async (name) => {
      const { key, official, sha256, urls } = locate(name, { ...inputs, pins });
      const take = async () => {
        report(key, `taking its SHA-256 sum from ${official.checksumUrl ?? official.url}`);
        return fetchChecksum(official).catch((error: unknown) => {
          const remedy = `Check the version, or add the sum to releases.checksums as ${key}`;
          throw new FlotillaError(
            `No SHA-256 sum is known for ${key}, and its source gave none (${messageOf(error)}). ${remedy}`,
          );
        });
      };
      return [name, { urls, sha256: sha256 ?? (taken[key] ??= await take()) }] as const;
    }),
  );
  const { architecture, registries } = inputs;
  return { out: { release: { ...pins, architecture, registries, artifacts: Object.fromEntries(artifacts) }, taken } };
}

/** What `resolve` will make of these inputs, without the sums that it has yet to take. */
export function foreseeRelease(inputs: ReleaseInputs, resolved: Release, before: Release): Release {
  if (isKnown(resolved)) return resolved;
  const pins = pin(inputs.request, before);
  const artifacts = inputs.names.map((name) => {
    const { key, urls, sha256 } = locate(name, { ...inputs, pins });
    const same = pins.versions[componentOf(name)] === before.versions[componentOf(name)];
    return [name, { urls, sha256: sha256 ?? (same ? before.artifacts[name]?.sha256 : undefined) ?? key }] as const;
  });
  return {
    ...pins,
    architecture: inputs.architecture,
    registries: inputs.registries,
    artifacts: Object.fromEntries(artifacts),
  };
}

export const provider: Provider<ReleaseInputs, ReleaseOut> = {
  check({ request }, olds) {
    if (!olds && isKnown(request)) pin(request);
    return [];
  },
  diff: updateIfChanged,
  create: (inputs) => resolve(inputs),
  update: (state, news) => resolve(news, state),
};
