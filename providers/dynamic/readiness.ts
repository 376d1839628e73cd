// Holds `pulumi up` until the masters' Nodes and DNS work. It is apart from the pool so that minions start meanwhile.
import type { ClusterSettings, Pki } from "../../model/cluster";
import { allOf } from "../../remote/wait";
import { connectApi } from "./pool/api";
import { Nodes } from "./pool/nodes";
import { awaitPods } from "./pool/pods";
import { type Provider, report, updateIfChanged } from "./provider";

export interface ReadinessInputs {
  cluster: ClusterSettings;
  masters: string[];
  /** How many times the pool has run, so that each run is followed by this check. */
  runs: number;
  secrets: { pki: Pki };
}

export const provider: Provider<ReadinessInputs, null> = {
  diff: updateIfChanged,
  async create({ cluster, masters, secrets }) {
    // Without a pod network no node can run a pod, and installing one is the user's next step.
    if (cluster.network.cni === "none") return { out: null };
    const api = await connectApi(cluster, secrets.pki);
    await allOf(masters.map((name) => new Nodes(api, cluster).awaitReady(name)));
    // With one master, the second replica waits for a minion.
    await awaitPods(api, "The cluster's DNS", "coredns", Math.min(2, masters.length), cluster.timeouts.service);
    report(cluster.name, "the masters and DNS are ready");
    return { out: null };
  },
};
