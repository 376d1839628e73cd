// The steps that masters and minions have in common.
import type { Change } from "../service";
import type { Lane, MachineState, NodeState, Stage } from "./steps";

const nodeServices = ["containerd", "kubelet", "kube-proxy", "flannel"];

export const changeTo = (machine: MachineState, service: string): Change | undefined =>
  machine.changes.find((change) => change.service === service);

/** The step that makes a machine's pending changes to these services, if it has any. */
export function configure(machine: MachineState, ...services: string[]): Lane {
  const changes = services.flatMap((service) => changeTo(machine, service) ?? []);
  return changes.length > 0 ? [{ kind: "configure", machine: machine.name, changes }] : [];
}

/** The machine with these services restarted, whether or not anything else calls for it. */
export function withRepair(machine: MachineState, reason: string, ...services: string[]): MachineState {
  const forced = services.filter((service) => ["write", undefined].includes(changeTo(machine, service)?.action));
  const others = machine.changes.filter(({ service }) => !forced.includes(service));
  return {
    ...machine,
    changes: [...others, ...forced.map((service): Change => ({ service, action: "repair", reason }))],
  };
}

/** Whether bringing the machine up to date interrupts something that works. */
export const isDisruptive = (machine: MachineState): boolean =>
  machine.changes.some(({ action }) => action === "restart");

export const isBroken = (machine: MachineState): boolean => machine.changes.some(({ action }) => action === "repair");

/** Pods must leave a node before its kubelet or its runtime is replaced. */
export const needsDrain = (machine: MachineState): boolean =>
  ["kubelet", "containerd"].some((service) => changeTo(machine, service)?.upgrade);

/** Everything is downloaded before anything is restarted, so that a bad mirror interrupts nothing. */
export function download(machines: MachineState[]): Stage {
  return machines
    .filter(({ changes }) => changes.some(({ action }) => action !== "write" && action !== "remove"))
    .map(({ name }) => [{ kind: "download", machine: name }]);
}

/** A kubelet registers only when it starts, and flannel reads the Node's subnet only then. */
export function withRegistration(machine: MachineState, nodes: NodeState[], flannel: boolean): MachineState {
  if (nodes.some(({ name, stale }) => name === machine.name && !stale)) return machine;
  return withRepair(machine, "its Node is missing", "kubelet", ...(flannel ? ["flannel"] : []));
}

/** Makes a machine a working node. `alongside` are services that can start together with the kubelet. */
export function nodeLane(state: MachineState, nodes: NodeState[], alongside: string[] = []): Lane {
  const machine = state.name;
  const node = nodes.find(({ name }) => name === machine);
  const settle = node?.settled !== true || node.stale || needsDrain(state);
  return [
    ...(node?.stale ? [{ kind: "deleteNode", machine } as const] : []),
    ...configure(state, ...alongside, "containerd", "kubelet", "kube-proxy"),
    ...(settle ? [{ kind: "settleNode", machine } as const] : []),
    ...configure(state, "flannel"),
  ];
}

export function awaitNode({ name, changes }: MachineState): Lane {
  const touched = changes.some(({ service, action }) => nodeServices.includes(service) && action !== "write");
  return touched ? [{ kind: "awaitNode", machine: name }] : [];
}
