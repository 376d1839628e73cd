import { execInPod } from "../remote/exec";
import type { Kubernetes } from "../remote/kubernetes";
import { type Pod, troubleOf } from "../model/pod";
import { apiUrl } from "../model/addresses";
import { isReady, type Node } from "../model/node";
import { https } from "../remote/https";
import type { Contender, Shape } from "./contender";
import { until } from "../remote/wait";

/** The same for both sides: a pod on each minion, every one of which answers the first by the Service's name. */
export async function awaitService(api: Kubernetes, image: string, minions: number): Promise<void> {
  const metadata = { name: "web", namespace: "default", labels: { app: "web" } };
  const container = {
    name: "web",
    image,
    command: ["sh", "-c", "hostname >/tmp/index.html; exec httpd -f -p 8080 -h /tmp"],
  };
  const template = { metadata: { labels: metadata.labels }, spec: { containers: [container] } };
  await until("the workload was not accepted", 60, async () => {
    await api.apply({
      apiVersion: "v1",
      kind: "Service",
      metadata,
      spec: { selector: metadata.labels, ports: [{ port: 80, targetPort: 8080 }] },
    });
    await api.apply({
      apiVersion: "apps/v1",
      kind: "DaemonSet",
      metadata,
      spec: { selector: { matchLabels: metadata.labels }, template },
    });
  });

  const answered = new Set<string>();
  await until("the Service did not answer", 300, async () => {
    const pods = (await api.list<Pod>("/api/v1/namespaces/default/pods")).filter((pod) => !troubleOf(pod));
    if (pods.length < minions) throw new Error(`${pods.length} pods are ready`);
    const script = `for i in $(seq ${minions * 4}); do timeout 1 wget -qO- http://web/ || exit; done`;
    const names = await execInPod(api, `/api/v1/namespaces/default/pods/${pods[0]?.metadata.name}`, [
      "sh",
      "-c",
      script,
    ]);
    for (const name of names.trim().split("\n")) answered.add(name);
    if (answered.size < minions) throw new Error(`${answered.size} pods have answered`);
  });
}

/** Exactly the wanted nodes, all ready at the version, and every master's API server ready, which takes a voting etcd. */
export async function awaitHealthy(
  { api, masters }: Awaited<ReturnType<Contender["look"]>>,
  shape: Shape,
): Promise<void> {
  await until("the cluster was not healthy", 300, async () => {
    const nodes = await api.list<Node>("/api/v1/nodes");
    const isFit = (node: Node) =>
      isReady(node) && !node.spec.unschedulable && node.status.nodeInfo.kubeletVersion === `v${shape.version}`;
    if (nodes.length !== shape.masters + shape.minions || !nodes.every(isFit))
      throw new Error("not every node is ready");
    for (const { address } of masters) {
      await https(`${apiUrl(address)}/readyz`, { tls: api.tls });
      if (!(await https(`${apiUrl(address)}/version`, { tls: api.tls })).includes(`"v${shape.version}"`))
        throw new Error(`${address} is old`);
    }
  });
}
