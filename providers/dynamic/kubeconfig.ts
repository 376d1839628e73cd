// The administrator's kubeconfig. Any `up` renews it once a third of its life is left.
import type { Pki } from "../../model/cluster";
import { portableKubeconfig } from "../../model/kubeconfig";
import { adminGroup } from "../../model/names";
import { hasPassed } from "../../model/service";
import { issue, leafTimes } from "./certificates";
import type { Provider } from "./provider";

export const provider: Provider<{ name: string; server: string; secrets: { pki: Pki } }, { renewAt: string }, string> =
  {
    diff: ({ out }, _news, changed) => (changed.length > 0 || hasPassed(out.renewAt) ? "update" : "keep"),
    async create({ name, server, secrets: { pki } }) {
      const admin = await issue(pki, {
        authority: "kubernetes",
        commonName: "flotilla:admin",
        groups: [adminGroup],
        client: true,
      });
      return { out: leafTimes(), secretOut: portableKubeconfig(name, server, pki, admin) };
    },
  };
