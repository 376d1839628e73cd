// A cloud's own controllers. Nodes wait for them, so they are applied without any other provider's help.
import type { ClusterSettings, Pki } from "../../model/cluster";
import { nodeLabels } from "../../model/names";
import type { Node } from "../../model/node";
import { type Kubernetes, type KubernetesObject, pathOf } from "../../remote/kubernetes";
import { until } from "../../remote/wait";
import { connectApi } from "./pool/api";
import { awaitPods } from "./pool/pods";
import { type Provider, report, type State } from "./provider";

export interface ControllersInputs {
  cluster: Pick<ClusterSettings, "name" | "endpoint" | "timeouts">;
  /** The Deployment in kube-system that initialises Nodes. */
  deployment: string;
  secrets: { pki: Pki; objects: KubernetesObject[] };
}

const uninitialised = "node.cloudprovider.kubernetes.io/uninitialized";

type Last = State<ControllersInputs, { whole: boolean }>;

/** A kubelet asks for the controller only when it registers, so Nodes that are older than that are asked for here. */
async function initialise(api: Kubernetes): Promise<void> {
  const nodes = await api.list<Node>("/api/v1/nodes", { labelSelector: nodeLabels.owner });
  const waiting = nodes.filter(({ spec }) => !spec.providerID);
  for (const {
    metadata: { name, resourceVersion },
    spec: { taints = [] },
  } of waiting) {
    if (taints.some(({ key }) => key === uninitialised)) continue;
    const spec = { taints: [...taints, { key: uninitialised, value: "true", effect: "NoSchedule" }] };
    await api.patch(`/api/v1/nodes/${name}`, { metadata: { resourceVersion }, spec });
  }
  if (waiting.length > 0)
    throw new Error(`${waiting.map(({ metadata }) => metadata.name).join(", ")}. Its log says why`);
}

async function apply({ cluster, deployment, secrets: { pki, objects } }: ControllersInputs, last?: Last) {
  const api = await connectApi(cluster, pki);
  const { service } = cluster.timeouts;
  const paths = objects.map(pathOf);
  const obsolete = (last?.secrets.objects ?? []).map(pathOf).filter((path) => !paths.includes(path));
  await until("The API did not take the cloud's controllers", service, async () => {
    for (const object of objects) await api.apply(object);
    for (const path of obsolete.toReversed()) await api.delete(path);
  });
  if (objects.length > 0) {
    await awaitPods(api, "The cloud controller", deployment, 1, service);
    await until("The cloud controller did not take up every Node", service, () => initialise(api));
    report(cluster.name, "the cloud controller is running");
  }
  return { out: { whole: true } };
}

export const provider: Provider<ControllersInputs, { whole: boolean }> = {
  diff: ({ out }, _news, changed) => (changed.length > 0 || !out.whole ? "update" : "keep"),
  create: (inputs) => apply(inputs),
  update: (state, news) => apply(news, state),
  async read({ cluster, secrets: { pki, objects } }) {
    const api = await connectApi(cluster, pki);
    const found = await Promise.allSettled(objects.map((object) => api.get(pathOf(object))));
    return { out: { whole: found.every(({ status }) => status === "fulfilled") } };
  },
  async delete(state) {
    await apply({ ...state, secrets: { ...state.secrets, objects: [] } }, state);
  },
};
