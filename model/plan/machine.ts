// The steps that masters and minions have in common.
import type { Change } from "../service";
import type { Lane, MachineState, NodeState, Stage } from "./steps";

const nodeServices = ["containerd", "kubelet", "kube-proxy", "flannel"];

export const changeTo = (machine: MachineState, service: string): Change | undefined =>
  machine.changes.find((change) => change.service === service);

/** The machine with only some of its changes. */
export function only(machine: MachineState, keep: (change: Change) => boolean): MachineState {
  return { ...machine, changes: machine.changes.filter(keep) };
}

/** The step that makes a machine's pending changes to these services, if it has any. */
export function configure(machine: MachineState, ...services: string[]): Lane {
  const changes = services.flatMap((service) => changeTo(machine, service) ?? []);
  return changes.length > 0 ? [{ kind: "configure", machine: machine.name, changes }] : [];
}

/** Whether the change is to a service that cannot be relied on as it is. */
export const mends = (change?: Change): boolean => change?.action === "install" || change?.action === "repair";

/** The machine with these services counted as broken, whether or not anything else says so. */
export function withRepair(machine: MachineState, reason: string, ...services: string[]): MachineState {
  const forced = services.filter((service) => !mends(changeTo(machine, service)));
  const others = machine.changes.filter(({ service }) => !forced.includes(service));
  return {
    ...machine,
    changes: [...others, ...forced.map((service): Change => ({ service, action: "repair", reason }))],
  };
}

/** Whether bringing the machine up to date interrupts something that works. */
export const isDisruptive = (machine: MachineState): boolean =>
  machine.changes.some(({ action }) => action === "restart");

/** Pods must leave a node before its kubelet or its runtime is replaced. */
export const needsDrain = (machine: MachineState): boolean =>
  ["kubelet", "containerd"].some((service) => changeTo(machine, service)?.upgrade);

/** Everything is downloaded before anything is restarted, so that a bad mirror interrupts nothing. */
export function download(machines: MachineState[]): Stage {
  return machines
    .filter(({ changes }) => changes.some(({ action }) => action !== "write" && action !== "remove"))
    .map(({ name }) => [{ kind: "download", machine: name }]);
}

/** Makes all of a node's changes. Flannel goes last, since it needs the Node's subnet. */
export function nodeLane(machine: MachineState, settle: boolean): Lane {
  const services = machine.changes.map(({ service }) => service);
  return [
    ...configure(machine, "flotilla-host"),
    ...configure(machine, ...services.filter((service) => !["flotilla-host", "flannel"].includes(service))),
    ...(settle ? [{ kind: "settleNode", machine: machine.name } as const] : []),
    ...configure(machine, "flannel"),
  ];
}

function awaitNode({ name, changes }: MachineState): Lane {
  const touched = changes.some(({ service, action }) => nodeServices.includes(service) && action !== "write");
  return touched ? [{ kind: "awaitNode", machine: name }] : [];
}

/**
 * A pool mends all its nodes before it updates any. So a bad setting fails again where it failed before, and reaches no
 * service that works.
 */
export interface NodeWork {
  /** Starts what is new or broken, and registers the Node. */
  mend: Lane;
  /** The changes that are left. */
  rest: MachineState;
  /** Makes them, once the node has been drained if they need that. */
  update: Lane;
}

export function nodeWork(found: MachineState, nodes: NodeState[], flannel: boolean): NodeWork {
  const node = nodes.find(({ name }) => name === found.name);
  const registered = node !== undefined && !node.stale;
  // A kubelet registers only when it starts, and flannel reads the Node's subnet only then.
  const machine = registered
    ? found
    : withRepair(found, "its Node is missing", "kubelet", ...(flannel ? ["flannel"] : []));
  // What broke a kubelet may be its runtime's settings.
  const isUrgent = (change: Change) =>
    mends(change) || (change.service === "containerd" && mends(changeTo(machine, "kubelet")));
  const [broken, rest] = [only(machine, isUrgent), only(machine, (change) => !isUrgent(change))];
  return {
    mend: [
      ...(node?.stale ? [{ kind: "deleteNode", machine: found.name } as const] : []),
      ...nodeLane(broken, !registered || !node.settled),
      // It may not be ready until the rest is done.
      ...(isDisruptive(rest) ? [] : awaitNode(broken)),
    ],
    rest,
    update: [...nodeLane(rest, needsDrain(rest)), ...awaitNode(isDisruptive(rest) ? machine : rest)],
  };
}
