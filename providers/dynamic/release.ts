// Pins what a pool runs, and resolves it to URLs and sums.
import type { ArtifactName } from "../../model/artifacts";
import { FlotillaError, messageOf } from "../../model/errors";
import { type ArtifactRequest, locate, pin, type PinRequest, type Release } from "../../model/release";
import { fetchChecksum } from "../../remote/checksum";
import { allOf } from "../../remote/wait";
import { isKnown, type Provider, report } from "./provider";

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

async function resolve(inputs: ReleaseInputs, before?: ReleaseOut): Promise<{ out: ReleaseOut }> {
  const pins = pin(inputs.request, before?.release);
  const taken = { ...before?.taken };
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

export const provider: Provider<ReleaseInputs, ReleaseOut> = {
  check({ request }) {
    if (isKnown(request)) pin(request);
    return [];
  },
  diff(state, news, changed) {
    // This refuses a forbidden upgrade in preview.
    if (isKnown(news.request)) pin(news.request, state.out.release);
    return changed.length > 0 ? "update" : "keep";
  },
  create: (inputs) => resolve(inputs),
  update: (state, news) => resolve(news, state.out),
};
