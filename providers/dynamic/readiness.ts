// Holds `pulumi up` until the masters' Nodes and DNS work. It is apart from the pool so that minions start meanwhile.
import type { ClusterSettings, Pki } from "../../model/cluster";
import { type Pod, troubleOf } from "../../model/pod";
import { allOf, until } from "../../remote/wait";
import { connectApi } from "./pool/api";
import { Nodes } from "./pool/nodes";
import { type Provider, report, updateIfChanged } from "./provider";

export interface ReadinessInputs {
  cluster: ClusterSettings;
  masters: string[];
  /** How many times the pool has run, so that each run is followed by this check. */
  runs: number;
  secrets: { pki: Pki };
}

interface Warning {
  involvedObject: { name: string };
  message: string;
}

export const provider: Provider<ReadinessInputs, null> = {
  diff: updateIfChanged,
  async create({ cluster, masters, secrets }) {
    // Without a pod network no node can run a pod, and installing one is the user's next step.
    if (cluster.network.cni === "none") return { out: null };
    const api = await connectApi(cluster, secrets.pki);
    await allOf(masters.map((name) => new Nodes(api, cluster).awaitReady(name)));
    await until("The cluster's DNS was not ready", cluster.timeouts.service, async () => {
      const pods = await api.list<Pod>("/api/v1/namespaces/kube-system/pods", { labelSelector: "k8s-app=kube-dns" });
      const troubles = pods.filter(({ metadata }) => !metadata.deletionTimestamp).map(troubleOf);
      // With one master, the second replica waits for a minion.
      if (troubles.filter((trouble) => !trouble).length >= Math.min(2, masters.length)) return;
      const warnings = await api.list<Warning>("/api/v1/namespaces/kube-system/events", {
        fieldSelector: "type=Warning",
      });
      const latest = warnings.findLast(({ involvedObject }) => involvedObject.name.startsWith("coredns"));
      throw new Error([...troubles, latest?.message].filter(Boolean).join("; ") || "it has no pods");
    });
    report(cluster.name, "the masters and DNS are ready");
    return { out: null };
  },
};
