// The administrator's kubeconfig. Any `up` renews it once a third of its life is left.
import { stringify } from "yaml";
import { kubeconfigOf } from "../../model/kubeconfig";
import type { Pki } from "../../model/cluster";
import { adminGroup } from "../../model/names";
import { issue, renewalTime } from "./certificates";
import { isDue, type Provider } from "./provider";

const base64 = (text: string) => Buffer.from(text).toString("base64");

export const provider: Provider<{ name: string; server: string; secrets: { pki: Pki } }, { renewAt: string }, string> =
  {
    diff: ({ out }, _news, changed) => (changed.length > 0 || isDue(out.renewAt) ? "update" : "keep"),
    async create({ name, server, secrets: { pki } }) {
      const admin = await issue(pki, {
        authority: "kubernetes",
        commonName: "flotilla:admin",
        groups: [adminGroup],
        client: true,
      });
      const kubeconfig = kubeconfigOf(
        name,
        { server, "certificate-authority-data": base64(pki.authorities.kubernetes.certificate) },
        { "client-certificate-data": base64(admin.certificate), "client-key-data": base64(admin.privateKey) },
      );
      return { out: { renewAt: renewalTime() }, secretOut: stringify(kubeconfig, { version: "1.1" }) };
    },
  };
