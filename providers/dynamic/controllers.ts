// A cloud's own controllers. Nodes wait for them, so they are applied without any other provider's help. The resource is
// there even while they are off, so that turning them off also undoes a run that failed to turn them on.
import type { ClusterSettings, Pki } from "../../model/cluster";
import { nodeLabels } from "../../model/names";
import type { Node } from "../../model/node";
import { type Kubernetes, type KubernetesObject, pathOf, unlessMissing } from "../../remote/kubernetes";
import { until } from "../../remote/wait";
import { connectApi } from "./pool/api";
import { awaitPods } from "./pool/pods";
import { type Provider, report } from "./provider";

export interface ControllersInputs {
  cluster: Pick<ClusterSettings, "name" | "endpoint" | "timeouts">;
  enabled: boolean;
  /** How many times the masters' pool has run, which rises even for a change that is reverted. */
  runs: number;
  /** The Deployment in kube-system that initialises Nodes. */
  deployment: string;
  secrets: { pki: Pki; objects: KubernetesObject[] };
}

const uninitialised = { key: "node.cloudprovider.kubernetes.io/uninitialized", value: "true", effect: "NoSchedule" };

/** The controller takes up only Nodes with this taint, which a kubelet sets only when it registers. Returns those that wait. */
async function markWaiting(api: Kubernetes, waits: (node: Node) => boolean): Promise<string[]> {
  const nodes = await api.list<Node>("/api/v1/nodes", { labelSelector: nodeLabels.owner });
  for (const node of nodes) {
    const {
      metadata: { name, resourceVersion },
      spec: { taints: had = [] },
    } = node;
    const taints = [...had.filter(({ key }) => key !== uninitialised.key), ...(waits(node) ? [uninitialised] : [])];
    if (taints.length !== had.length)
      await api.patch(`/api/v1/nodes/${name}`, { metadata: { resourceVersion }, spec: { taints } });
  }
  return nodes.filter(waits).map(({ metadata }) => metadata.name);
}

async function turnOn(api: Kubernetes, { cluster, deployment, secrets }: ControllersInputs): Promise<void> {
  const { service } = cluster.timeouts;
  await until("The API did not take the cloud's controllers", service, async () => {
    for (const object of secrets.objects) await api.apply(object);
  });
  await awaitPods(api, "The cloud controller", deployment, 1, service);
  await until("The cloud controller did not take up every Node", service, async () => {
    const waiting = await markWaiting(api, ({ spec }) => !spec.providerID);
    if (waiting.length > 0)
      throw new Error(`${waiting.join(", ")}. \`kubectl logs -n kube-system deploy/${deployment}\` says why`);
  });
  report(cluster.name, "the cloud controller is running");
}

/** The first object is applied first and deleted last, so without it the rest, and any taint, are the user's own. */
function turnOff(api: Kubernetes, { cluster, secrets }: ControllersInputs): Promise<void> {
  const [first = "", ...rest] = secrets.objects.map(pathOf);
  return until("The cloud's controllers were not removed", cluster.timeouts.service, async () => {
    if (!(await api.get(first).catch(unlessMissing))) return;
    for (const path of rest.toReversed()) await api.delete(path);
    await markWaiting(api, () => false);
    await api.delete(first);
  });
}

export const provider: Provider<ControllersInputs, { whole: boolean }> = {
  diff: ({ out }, _news, changed) => (changed.length > 0 || !out.whole ? "update" : "keep"),
  async create(inputs) {
    await (inputs.enabled ? turnOn : turnOff)(await connectApi(inputs.cluster, inputs.secrets.pki), inputs);
    return { out: { whole: true } };
  },
  async read({ cluster, enabled, secrets: { pki, objects } }) {
    const api = await connectApi(cluster, pki);
    const found = await Promise.allSettled(enabled ? objects.map((object) => api.get(pathOf(object))) : []);
    return { out: { whole: found.every(({ status }) => status === "fulfilled") } };
  },
};
