import type { ClusterSettings } from "../../../model/cluster";
import { nodeLabels } from "../../../model/names";
import { cordonAnnotation, isReady, type Node, nodePatch, type NodeSettings, readinessOf } from "../../../model/node";
import type { Pod } from "../../../model/pod";
import { keysAnnotation } from "../../../model/rotation";
import { type Kubernetes, unlessMissing } from "../../../remote/kubernetes";
import { allOf, until } from "../../../remote/wait";

interface Volume {
  status: { phase: string };
  spec: {
    claimRef?: { namespace: string; name: string };
    nodeAffinity?: { required?: { nodeSelectorTerms: { matchExpressions?: { values?: string[] }[] }[] } };
  };
}

const pathOf = (name: string) => `/api/v1/nodes/${name}`;

/** A pool's work on Nodes. Every operation can be repeated, and rides out a master going away. */
export class Nodes {
  constructor(
    private readonly api: Kubernetes,
    private readonly cluster: ClusterSettings,
  ) {}

  private persist<Result>(what: string, attempt: () => Promise<Result>): Promise<Result> {
    return until(what, this.cluster.timeouts.service, attempt);
  }

  /** Without an owner, the Nodes of every pool. */
  ownedBy(owner?: string): Promise<Node[]> {
    return this.api.list<Node>("/api/v1/nodes", { labelSelector: nodeLabels.owner + (owner ? `=${owner}` : "") });
  }

  settle(name: string, wanted: NodeSettings): Promise<void> {
    return this.persist("its Node did not register", async () => {
      const node = await this.api.get<Node>(pathOf(name));
      if (!node.spec.podCIDR) throw new Error("it has no pod subnet; network.podCidr may be used up");
      const patch = nodePatch(node, wanted);
      if (patch) await this.api.patch(pathOf(name), patch);
    });
  }

  /** Notes on these Nodes which keys their machines now run with. */
  reportKeys(owner: string, names: string[], generation: number): Promise<void> {
    return this.persist("the Nodes did not take their annotation", async () => {
      const behind = (await this.ownedBy(owner)).filter(
        ({ metadata }) =>
          names.includes(metadata.name) && metadata.annotations?.[keysAnnotation] !== String(generation),
      );
      const patch = { metadata: { annotations: { [keysAnnotation]: String(generation) } } };
      await allOf(behind.map(({ metadata }) => this.api.patch(pathOf(metadata.name), patch)));
    });
  }

  awaitReady(name: string): Promise<void> {
    return this.persist(`the Node ${name} was not ready`, async () => {
      const node = await this.api.get<Node>(pathOf(name));
      // No node is ready before the user has installed their own pod network.
      if (!isReady(node) && this.cluster.network.cni !== "none") throw new Error(readinessOf(node)?.message);
    });
  }

  /** The claims whose data is on this node alone. */
  async localClaims(name: string): Promise<string[]> {
    const volumes = await this.persist("the API did not list volumes", () =>
      this.api.list<Volume>("/api/v1/persistentvolumes"),
    );
    const isHere = ({ spec }: Volume) =>
      spec.nodeAffinity?.required?.nodeSelectorTerms.some(({ matchExpressions = [] }) =>
        matchExpressions.some(({ values }) => values?.includes(name)),
      );
    return volumes
      .filter((volume) => volume.status.phase === "Bound" && isHere(volume))
      .map(({ spec }) => `${spec.claimRef?.namespace}/${spec.claimRef?.name}`);
  }

  drain(name: string): Promise<void> {
    return until("its pods did not leave", this.cluster.timeouts.drain, async () => {
      const node = await this.api.get<Node>(pathOf(name)).catch(unlessMissing);
      // The pods of a dead node never confirm that they have stopped.
      if (!node || readinessOf(node)?.status === "Unknown") return;
      if (!node.spec.unschedulable) {
        await this.api.patch(pathOf(name), {
          metadata: { annotations: { [cordonAnnotation]: "" } },
          spec: { unschedulable: true },
        });
      }
      const fieldSelector = `spec.nodeName=${name},status.phase!=Succeeded,status.phase!=Failed`;
      const pods = (await this.api.list<Pod>("/api/v1/pods", { fieldSelector })).filter(
        ({ metadata }) => !metadata.ownerReferences?.some(({ kind }) => kind === "DaemonSet" || kind === "Node"),
      );
      await allOf(pods.map((pod) => this.evict(pod)));
    });
  }

  /** Asks a pod to leave, and fails for as long as it is still there. */
  private async evict({ metadata: { name, namespace, deletionTimestamp } }: Pod): Promise<never> {
    const eviction = { apiVersion: "policy/v1", kind: "Eviction", metadata: { name, namespace } };
    const refusal = deletionTimestamp
      ? undefined
      : await this.api.post(`/api/v1/namespaces/${namespace}/pods/${name}/eviction`, eviction).then(
          () => undefined,
          (error: unknown) => (error as Error).message,
        );
    throw new Error(`${namespace}/${name}: ${refusal ?? "it is still stopping"}`);
  }

  /** Its pods go with it. Kubernetes would count them as running for another minute. */
  delete(name: string): Promise<void> {
    return this.persist("its Node was not removed", async () => {
      await this.api.delete(pathOf(name));
      const pods = await this.api.list<Pod>("/api/v1/pods", { fieldSelector: `spec.nodeName=${name}` });
      const paths = pods.map(({ metadata }) => `/api/v1/namespaces/${metadata.namespace}/pods/${metadata.name}`);
      await allOf(paths.map((path) => this.api.delete(`${path}?gracePeriodSeconds=0`)));
    });
  }
}
