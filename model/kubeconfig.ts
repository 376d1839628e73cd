import { stringify } from "yaml";
import type { Credential, Pki } from "./cluster";
import { trustedBy } from "./rotation";

export function kubeconfigOf(name: string, cluster: object, user: object): object {
  return {
    apiVersion: "v1",
    kind: "Config",
    "current-context": name,
    clusters: [{ name, cluster }],
    users: [{ name, user }],
    contexts: [{ name, context: { cluster: name, user: name } }],
  };
}

export const base64 = (text: string): string => Buffer.from(text).toString("base64");

/** A kubeconfig that refers to no file, for a certificate or for a program that gets a token. */
export function portableKubeconfig(
  name: string,
  server: string,
  pki: Pki,
  user: Credential | { exec: object },
): string {
  const cluster = { server, "certificate-authority-data": base64(trustedBy(pki, "kubernetes")) };
  const login =
    "exec" in user
      ? user
      : { "client-certificate-data": base64(user.certificate), "client-key-data": base64(user.privateKey) };
  return stringify(kubeconfigOf(name, cluster, login), { version: "1.1" });
}
