import { imageOf } from "../../model/release";
import type { Service, ServiceFile } from "../../model/service";
import { filled } from "../load";
import { overridesFor } from "./nspawn";
import { type Context, programs, unit } from "./parts";

/** Images are named after the nearest registry. This gives its scheme, and those to try after it. */
function registryHosts(registries: string[]): ServiceFile[] {
  const origins = [...new Set(registries.map((registry) => new URL(registry).origin))];
  const [nearest] = origins;
  if (!nearest) return [];
  const hosts = origins
    .slice(0, -1)
    .map((origin) => `\n[host.${JSON.stringify(origin)}]\ncapabilities = ["pull", "resolve"]\n`);
  const content = `server = ${JSON.stringify(origins.at(-1))}\n${hosts.join("")}`;
  return [{ path: `/etc/containerd/certs.d/${new URL(nearest).host}/hosts.toml`, content, passive: true }];
}

export function containerd(context: Context): Service {
  const { cluster, release } = context.roster.settings;
  const overrides = Object.entries(overridesFor(context.facts).containerd ?? {}).map(
    ([key, value]) => `${key} = ${JSON.stringify(value)}`,
  );
  const content = filled("config/containerd.toml", {
    pause: JSON.stringify(imageOf(release, "pause")),
    overrides: overrides.sort().join("\n"),
  });
  return {
    name: "containerd",
    files: [
      unit("containerd", "/usr/local/bin/containerd", {}),
      { path: "/etc/containerd/config.toml", content },
      ...registryHosts(release.registries),
      // Downloading installs them for the whole machine. containerd reads those once, so this copy restarts it.
      ...(cluster.trustedCertificates
        ? [{ path: "/etc/containerd/trusted.pem", content: cluster.trustedCertificates }]
        : []),
    ],
    programs: [
      ...programs(context, "containerd"),
      ...programs(context, "runc"),
      ...programs(context, "cni-plugins", "/opt/cni/bin"),
    ],
  };
}
