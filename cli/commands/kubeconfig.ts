import { apiUrl } from "../../model/addresses";
import type { MasterSettings } from "../../model/cluster";
import { FlotillaError } from "../../model/errors";
import { base64, portableKubeconfig } from "../../model/kubeconfig";
import { issue } from "../../providers/dynamic/certificates";
import { findCluster, type StackOptions } from "../state";

export interface KubeconfigOptions extends StackOptions {
  user?: string;
  group: string[];
  /** In seconds. */
  ttl: number;
  oidc?: boolean;
}

/** A certificate cannot be revoked, so it must not last long. */
const longestDays = 30;

/** Logs in through kubelogin, so the file holds no secret. */
function oidcLogin({ oidc }: MasterSettings): { exec: object } {
  if (!oidc) throw new FlotillaError("The cluster has no OIDC issuer: set api.oidc and run `pulumi up`");
  const args = [
    ...["oidc-login", "get-token", `--oidc-issuer-url=${oidc.issuerUrl}`, `--oidc-client-id=${oidc.clientId}`],
    ...["email", "groups"]
      .filter((scope) => [oidc.usernameClaim, oidc.groupsClaim].includes(scope))
      .map((scope) => `--oidc-extra-scope=${scope}`),
    ...(oidc.certificateAuthority ? [`--certificate-authority-data=${base64(oidc.certificateAuthority)}`] : []),
  ];
  return {
    exec: { apiVersion: "client.authentication.k8s.io/v1", command: "kubectl", args, interactiveMode: "IfAvailable" },
  };
}

export async function kubeconfig({
  user = "",
  group: groups,
  ttl,
  oidc,
  ...options
}: KubeconfigOptions): Promise<void> {
  if (!oidc && user.trim() === "") throw new FlotillaError("Say whom it is for with --user, or pass --oidc");
  if (ttl > longestDays * 86400)
    throw new FlotillaError(
      `--ttl is more than ${longestDays} days, and a certificate cannot be revoked: use a shorter one`,
    );
  const reserved = [user, ...groups].find((name) => name.startsWith("system:"));
  if (reserved)
    throw new FlotillaError(
      `${reserved} is one of Kubernetes' own names. For an administrator, use --group flotilla:admins`,
    );

  const { settings, masters, pki } = await findCluster(options);
  const login = oidc
    ? oidcLogin(masters.settings)
    : await issue(pki, { authority: "kubernetes", commonName: user, groups, client: true }, ttl * 1000);
  process.stdout.write(portableKubeconfig(settings.name, apiUrl(settings.endpoint.externalAddress), pki, login));
}
