import { type Pod, troubleOf } from "../../../model/pod";
import type { Kubernetes } from "../../../remote/kubernetes";
import { until } from "../../../remote/wait";

interface Deployment {
  spec: { selector: { matchLabels: Record<string, string> } };
}

interface Warning {
  involvedObject: { name: string };
  message: string;
}

const namespace = "/api/v1/namespaces/kube-system";

/** Waits until `count` pods of a Deployment in kube-system are ready, or says why they are not. */
export async function awaitPods(api: Kubernetes, subject: string, deployment: string, count: number, seconds: number) {
  await until(`${subject} was not ready`, seconds, async () => {
    const { spec } = await api.get<Deployment>(`/apis/apps/v1/namespaces/kube-system/deployments/${deployment}`);
    const labelSelector = Object.entries(spec.selector.matchLabels)
      .map((pair) => pair.join("="))
      .join();
    const pods = await api.list<Pod>(`${namespace}/pods`, { labelSelector });
    const troubles = pods.filter(({ metadata }) => !metadata.deletionTimestamp).map(troubleOf);
    if (troubles.filter((trouble) => !trouble).length >= count) return;
    const warnings = await api.list<Warning>(`${namespace}/events`, { fieldSelector: "type=Warning" });
    const latest = warnings.findLast(({ involvedObject }) => involvedObject.name.startsWith(deployment));
    throw new Error([...troubles, latest?.message].filter(Boolean).join("; ") || "it has no pods");
  });
}
