import { readConfig, type ClusterConfig } from "../components/config";
import { labEnvironment } from "../lab/environment";
import { locate, nearestFirst, pin, type Release } from "../model/release";
import { artifactsOf } from "../model/software";
import type { Shape } from "./contender";

export const argsOf = ({ masters, minions, version }: Shape) => ({
  version,
  masters: { count: masters },
  balancers: { count: 1 },
  minions: { default: { count: minions } },
});

/** The lab's image, versions, mirror and registry, as a stack would resolve them. */
export function labSettings(shape: Shape): { config: ClusterConfig; release: Release } {
  process.env.FLOTILLA_DEFAULTS = labEnvironment().FLOTILLA_DEFAULTS;
  const config = readConfig(argsOf(shape));
  const { releases, region } = config;
  const pins = pin({ ...releases, version: config.version });
  const request = {
    ...releases,
    pins,
    architecture: "amd64" as const,
    mirrors: nearestFirst(releases.mirrors, region, true).flat(),
  };
  const artifacts = artifactsOf("master", "flannel").map((name) => {
    const { urls, sha256 = "" } = locate(name, request);
    return [name, { urls, sha256 }] as const;
  });
  const registries = nearestFirst(releases.registries, region, true);
  return { config, release: { ...pins, architecture: "amd64", registries, artifacts: Object.fromEntries(artifacts) } };
}
