import { isDeepStrictEqual } from "node:util";
import type { Machine, Roster } from "./cluster";
import type { Taint } from "./config/schema";
import { dnsLabel, nodeLabels } from "./names";

/** The parts of a Kubernetes Node that Flotilla reads. */
export interface Node {
  metadata: {
    name: string;
    resourceVersion: string;
    labels?: Record<string, string>;
    annotations?: Record<string, string>;
  };
  spec: {
    podCIDR?: string;
    providerID?: string;
    unschedulable?: boolean;
    taints?: { key: string; value?: string; effect: string }[];
  };
  status: {
    conditions?: { type: string; status: string; message?: string }[];
    nodeInfo: { machineID: string; kubeletVersion: string };
  };
}

export interface NodeSettings {
  labels: Record<string, string>;
  taints: Taint[];
}

/** Lists the labels and taints that Flotilla set, so that it removes only its own. */
const managedAnnotation = "flotilla/managed";

/** Set when Flotilla cordons a node, so that it never lifts an operator's cordon. */
export const cordonAnnotation = "flotilla/cordoned";

export const readinessOf = (node: Node) => node.status.conditions?.find(({ type }) => type === "Ready");
export const isReady = (node: Node): boolean => readinessOf(node)?.status === "True";

export function nodeSettingsOf(machine: Machine, { owner, settings }: Roster): NodeSettings {
  const labels = {
    [nodeLabels.region]: settings.cluster.region,
    [nodeLabels.zone]: machine.zone,
    ...settings.labels,
    [nodeLabels.pool]: dnsLabel(settings.name, 63),
    [nodeLabels.owner]: owner,
  };
  return { labels, taints: settings.taints };
}

/** The merge patch that makes a Node as wanted, or nothing if it already is. */
export function nodePatch(node: Node, wanted: NodeSettings): object | undefined {
  const { labels = {}, annotations = {}, resourceVersion } = node.metadata;
  const taintId = ({ key, effect }: { key: string; effect: string }) => `${key}:${effect}`;
  const managed = [...Object.keys(wanted.labels), ...wanted.taints.map(taintId)].sort().join(",");
  const ours = new Set(`${annotations[managedAnnotation] ?? ""},${managed}`.split(","));

  const ourLabels = Object.fromEntries(Object.entries(labels).filter(([key]) => ours.has(key)));
  const taints = node.spec.taints ?? [];
  const spelt = (all: typeof taints) => all.map((taint) => `${taintId(taint)}=${taint.value ?? ""}`).sort();
  const cordoned = cordonAnnotation in annotations;
  const settled =
    !cordoned &&
    annotations[managedAnnotation] === managed &&
    isDeepStrictEqual(ourLabels, wanted.labels) &&
    isDeepStrictEqual(spelt(taints.filter((taint) => ours.has(taintId(taint)))), spelt(wanted.taints));
  if (settled) return undefined;

  return {
    metadata: {
      // The list of taints is replaced whole, so the patch must fail if a controller changed it meanwhile.
      resourceVersion,
      labels: { ...Object.fromEntries(Object.keys(ourLabels).map((key) => [key, null])), ...wanted.labels },
      annotations: { [managedAnnotation]: managed, [cordonAnnotation]: null },
    },
    spec: {
      taints: [...taints.filter((taint) => !ours.has(taintId(taint))), ...wanted.taints],
      ...(cordoned && { unschedulable: false }),
    },
  };
}
