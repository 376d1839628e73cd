// A cluster's keys, made once and never changed by an `up`.
import { generateKeyPair, randomBytes, randomUUID } from "node:crypto";
import { promisify } from "node:util";
import type { Pki } from "../../model/cluster";
import { createAuthority } from "./certificates";
import type { Provider } from "./provider";
import { createSshKey } from "./ssh-keys";

export async function createPki(): Promise<Pki> {
  const [kubernetes, etcd, frontProxy, serviceAccount] = await Promise.all([
    createAuthority("kubernetes-ca"),
    createAuthority("etcd-ca"),
    createAuthority("front-proxy-ca"),
    // RSA, since not everything that accepts a cluster's tokens accepts other kinds.
    promisify(generateKeyPair)("rsa", {
      modulusLength: 2048,
      publicKeyEncoding: { type: "spki", format: "pem" },
      privateKeyEncoding: { type: "pkcs8", format: "pem" },
    }),
  ]);
  return {
    authorities: { kubernetes, etcd, frontProxy },
    serviceAccount,
    encryptionKey: randomBytes(32).toString("base64"),
    ssh: createSshKey(),
  };
}

export const provider: Provider<object, { clusterId: string; authorizedKey: string }, Pki> = {
  diff: () => "keep",
  async create() {
    const pki = await createPki();
    return { out: { clusterId: randomUUID(), authorizedKey: pki.ssh.publicKey }, secretOut: pki };
  },
};
