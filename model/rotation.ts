import { X509Certificate } from "node:crypto";
import type { AuthorityName, Pki } from "./cluster";

export const rotationPhases = ["trust", "reissue", "retire"] as const;
export type RotationPhase = (typeof rotationPhases)[number];

/** A Node reports in this annotation the generation of keys that its machine's services run with. */
export const keysAnnotation = "flotilla/keys";

/** Why `rotation` cannot go from one value to the other, if it cannot. */
export function rotationProblem(from: RotationPhase | undefined, to: RotationPhase | undefined): string | undefined {
  const next = from === "trust" ? "reissue" : from === "reissue" ? "retire" : "trust";
  if (to === from || to === next || (to === undefined && next === "trust")) return undefined;
  return `rotation is ${to ? `"${to}"` : "unset"}, and the next step is "${next}": the steps are ${rotationPhases.join(", ")}, one \`pulumi up\` each`;
}

/** Sorted, so that it stays the same when the spare keys and the current ones change places. */
const both = (current: string, spare: string | undefined) => [current, spare ?? ""].sort().join("");

/** Every certificate of this authority that is trusted now. */
export const trustedBy = ({ authorities, spare }: Pki, name: AuthorityName): string =>
  both(authorities[name].certificate, spare?.authorities[name].certificate);

export const tokenKeys = ({ serviceAccount, spare }: Pki): string =>
  both(serviceAccount.publicKey, spare?.serviceAccount.publicKey);

export const authoritiesExpire = ({ authorities }: Pki): Date =>
  new Date(new X509Certificate(authorities.kubernetes.certificate).validTo);

/** From two years before, since a certificate that is issued now must outlive its year. */
export function authorityWarning(pki: Pki, now = new Date()): string | undefined {
  const expiry = authoritiesExpire(pki);
  const isNear = expiry.getTime() - now.getTime() < 2 * 365 * 86_400_000;
  return isNear
    ? `the cluster's authorities expire on ${expiry.toISOString().slice(0, 10)}: replace them with \`rotation\``
    : undefined;
}
