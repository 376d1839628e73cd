import { FlotillaError } from "../../../../model/errors";
import type { ControllerRequest } from "./request";

type Section = Record<string, string | boolean | undefined>;

/** Where the controllers' pods have the files. */
export const configFolder = "/etc/openstack";

/** gcfg has these four escapes and no others. It drops carriage returns and refuses NUL. */
function quoted(key: string, value: string): string {
  if (/[\r\0]/.test(value))
    throw new FlotillaError(`OpenStack's ${key} holds a carriage return or a NUL, which its controllers cannot read`);
  return `"${value.replace(/["\\]/g, "\\$&").replaceAll("\n", "\\n").replaceAll("\t", "\\t")}"`;
}

function gcfg(sections: Record<string, Section>): string {
  const lines = Object.entries(sections).flatMap(([name, section]) => [
    `[${name}]`,
    ...Object.entries(section).flatMap(([key, value]) =>
      value === undefined ? [] : [`${key} = ${typeof value === "string" ? quoted(key, value) : value}`],
    ),
  ]);
  return `${lines.join("\n")}\n`;
}

function loadBalancers({ octavia, subnetId, externalNetworkId }: ControllerRequest): Section {
  if (!octavia) return { enabled: false };
  return {
    "subnet-id": subnetId,
    "floating-network-id": externalNetworkId,
    // Otherwise the controller picks an external network by itself.
    "internal-lb": !externalNetworkId,
    // Without monitors, traffic goes to dead machines, and to those with no pod under `externalTrafficPolicy: Local`.
    "create-monitor": true,
  };
}

/** The files that both controllers read. Each skips the sections that are the other's. */
export function configFiles(request: ControllerRequest): Record<string, string> {
  const { certificateAuthority } = request;
  const config = gcfg({
    Global: {
      "auth-url": request.authUrl,
      region: request.region,
      "application-credential-id": request.applicationCredentialId,
      "application-credential-secret": request.applicationCredentialSecret,
      "ca-file": certificateAuthority ? `${configFolder}/ca.crt` : undefined,
    },
    LoadBalancer: loadBalancers(request),
    BlockStorage: { "ignore-volume-az": request.ignoreVolumeZones },
  });
  return { "cloud.conf": config, ...(certificateAuthority && { "ca.crt": certificateAuthority }) };
}
