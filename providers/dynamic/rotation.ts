// Takes a cluster's keys one step through a rotation. The pools then bring the machines to them.
import { randomBytes } from "node:crypto";
import type { Endpoint, Pki, SigningKeys } from "../../model/cluster";
import { refuse } from "../../model/errors";
import { nodeLabels } from "../../model/names";
import type { Node } from "../../model/node";
import { keysAnnotation, type RotationPhase } from "../../model/rotation";
import { type Kubernetes, unlessMissing } from "../../remote/kubernetes";
import { allOf, until } from "../../remote/wait";
import { crossSign } from "./certificates";
import { connectApi } from "./pool/api";
import { report } from "./provider";

export const createEncryptionKey = (): string => randomBytes(32).toString("base64");

async function requireReported(api: Kubernetes, { generation }: Pki, phase: RotationPhase): Promise<void> {
  const nodes = await until("The API did not answer", 30, () =>
    api.list<Node>("/api/v1/nodes", { labelSelector: nodeLabels.owner }),
  );
  const behind = nodes.filter(({ metadata }) => Number(metadata.annotations?.[keysAnnotation] ?? 0) !== generation);
  refuse(
    `rotation is "${phase}", but these nodes have not finished the step before. Set it back, and run \`pulumi up\` until that succeeds`,
    behind.map(({ metadata }) => metadata.name),
  );
}

interface SecretPage {
  metadata: { continue?: string };
  items: { metadata: { name: string; namespace: string } }[];
}

/** The API server stores an object anew, even for an empty patch, when an older key encrypted it. */
async function rewriteSecrets(api: Kubernetes): Promise<void> {
  const persist = <Result>(attempt: () => Promise<Result>) => until("Secrets were not rewritten", 120, attempt);
  let from = "";
  do {
    const page = await persist(() =>
      api.get<SecretPage>(`/api/v1/secrets?limit=100&continue=${encodeURIComponent(from)}`),
    );
    const paths = page.items.map(({ metadata }) => `/api/v1/namespaces/${metadata.namespace}/secrets/${metadata.name}`);
    await allOf(paths.map((path) => persist(() => api.patch(path, {}).catch(unlessMissing))));
    from = page.metadata.continue ?? "";
  } while (from !== "");
}

export async function rotate(
  pki: Pki,
  phase: RotationPhase,
  endpoint: Endpoint,
  createKeys: () => Promise<SigningKeys>,
): Promise<Pki> {
  const api = await connectApi({ endpoint }, pki);
  await requireReported(api, pki, phase);
  const { authorities, serviceAccount, spare, encryptionKeys } = pki;
  const next = { ...pki, phase, generation: pki.generation + 1 };
  if (phase === "trust" || !spare) {
    return { ...next, spare: await createKeys(), encryptionKeys: [...encryptionKeys, createEncryptionKey()] };
  }
  if (phase === "reissue") {
    return {
      ...next,
      ...spare,
      spare: { authorities, serviceAccount },
      encryptionKeys: [...encryptionKeys.slice(-1), ...encryptionKeys.slice(0, -1)],
      bridges: [await crossSign(spare.authorities.kubernetes, authorities.kubernetes), ...pki.bridges].slice(0, 3),
    };
  }
  report("rotation", "encrypting every Secret with the new key");
  await rewriteSecrets(api);
  return { ...next, spare: undefined };
}
