// A cluster's keys. They are made once, and change only when `rotation` asks.
import { generateKeyPair, randomUUID } from "node:crypto";
import { promisify } from "node:util";
import type { Endpoint, Pki, SigningKeys } from "../../model/cluster";
import { FlotillaError } from "../../model/errors";
import { authorityWarning, type RotationPhase, rotationProblem } from "../../model/rotation";
import { createAuthority } from "./certificates";
import { type Provider, report } from "./provider";
import { restoreOf, type RestoreRequest } from "./requests";
import { createEncryptionKey, rotate } from "./rotation";
import { createSshKey } from "./ssh-keys";

async function createSigningKeys(): Promise<SigningKeys> {
  // Some clients tell authorities apart by name alone.
  const suffix = randomUUID().slice(0, 8);
  const [kubernetes, etcd, frontProxy, serviceAccount] = await Promise.all([
    createAuthority(`kubernetes-ca-${suffix}`),
    createAuthority(`etcd-ca-${suffix}`),
    createAuthority(`front-proxy-ca-${suffix}`),
    // RSA, since not everything that accepts a cluster's tokens accepts other kinds.
    promisify(generateKeyPair)("rsa", {
      modulusLength: 2048,
      publicKeyEncoding: { type: "spki", format: "pem" },
      privateKeyEncoding: { type: "pkcs8", format: "pem" },
    }),
  ]);
  return { authorities: { kubernetes, etcd, frontProxy }, serviceAccount };
}

export async function createPki(): Promise<Pki> {
  return {
    ...(await createSigningKeys()),
    encryptionKeys: [createEncryptionKey()],
    ssh: createSshKey(),
    generation: 0,
    bridges: [],
  };
}

let adopted = false;

/** When a backup is restored into an empty stack, the cluster is the same one again. */
function restoredIdentity(cluster: string): RestoreRequest["identity"] {
  const identity = restoreOf(cluster)?.identity;
  if (identity && adopted) throw new FlotillaError("The program has several clusters: name one with --cluster");
  adopted ||= identity !== undefined;
  return identity;
}

export interface PkiInputs {
  cluster: string;
  /** The endpoint comes with it, so that no key waits for the network unless it is being rotated. */
  rotation?: { phase: RotationPhase; endpoint: Endpoint };
}

export const provider: Provider<PkiInputs, { clusterId: string; authorizedKey: string }, Pki> = {
  check: ({ rotation }, olds) =>
    [olds && rotationProblem(olds.rotation?.phase, rotation?.phase)].filter((problem) => problem !== undefined),
  diff({ secretOut: pki }, { rotation }) {
    const warning = authorityWarning(pki);
    if (warning) report("warning", warning);
    return rotation && rotation.phase !== pki.phase ? "update" : "keep";
  },
  async create({ cluster, rotation }) {
    const { clusterId, pki } = restoredIdentity(cluster) ?? { clusterId: randomUUID(), pki: await createPki() };
    if (rotationProblem(pki.phase, rotation?.phase) ?? (rotation && rotation.phase !== pki.phase)) {
      throw new FlotillaError(
        `rotation must be ${pki.phase ? `"${pki.phase}", as it was when the backup was taken` : "unset for a new cluster"}`,
      );
    }
    return { out: { clusterId, authorizedKey: pki.ssh.publicKey }, secretOut: pki };
  },
  async update({ out, secretOut: pki }, { rotation }) {
    return { out, secretOut: rotation ? await rotate(pki, rotation.phase, rotation.endpoint, createSigningKeys) : pki };
  },
};
