// What is done to one master or balancer. `masters.ts` decides when.
import { changeTo, configure, mends, nodeLane, only, withRepair } from "./machine";
import { inTurn, type Lane, type MachineState, type Member, type Plan, type Stage, type Step } from "./steps";

const balancing = ["haproxy", "keepalived"];
const controlPlane = ["etcd", "kube-apiserver"];

export const steps = (machine: string, ...kinds: Exclude<Step["kind"], "configure" | "stop" | "leaveEtcd">[]): Lane =>
  kinds.map((kind) => ({ kind, machine }));

export const leave = (member: Member): Lane => [{ kind: "leaveEtcd", machine: member.name || member.address, member }];

/** The master without the changes that the lanes in this file make. */
export const asNode = (master: MachineState): MachineState =>
  only(master, ({ service }) => ![...balancing, ...controlPlane].includes(service));

const without = (machine: MachineState, ...services: string[]): MachineState =>
  only(machine, ({ service }) => !services.includes(service));

export function balancingLane(machine: MachineState): Lane {
  return configure(machine, ...(machine.role === "master" ? balancing : machine.changes.map(({ service }) => service)));
}

/** A leaver's HAProxy never learns of new masters, so it must not hold the address when only they are left. */
export const releaseAddress = (retiring: string[]): Stage =>
  retiring.map((machine) => [{ kind: "retire", machine, services: balancing.toReversed() }]);

/** The address always has somewhere to go: those that take it up are ready before any other lets go of it. */
export function rebalance(machines: MachineState[], retiring: string[]): Plan {
  const rank = (machine: MachineState) => {
    const change = changeTo(machine, "keepalived");
    return mends(change) ? 0 : change?.action === "remove" ? 2 : 1;
  };
  return [...inTurn(machines.toSorted((a, b) => rank(a) - rank(b)).map(balancingLane)), releaseAddress(retiring)];
}

export function foundLane(master: MachineState, appliesManifests: boolean): Lane {
  return [
    ...configure(master, "flotilla-host"),
    ...balancingLane(master),
    ...steps(master.name, "foundEtcd", "mark"),
    ...configure(master, "containerd", "kube-apiserver"),
    ...(appliesManifests ? steps(master.name, "applyManifests") : []),
    ...nodeLane(without(asNode(master), "flotilla-host", "containerd"), true),
  ];
}

export function joinLane(master: MachineState): Lane {
  return [
    ...steps(master.name, "resetEtcd", "joinEtcd", "mark"),
    ...configure(withRepair(master, "it joins", "kube-apiserver"), "kube-apiserver"),
  ];
}

const restartsEtcd = (master: MachineState): boolean =>
  !["write", undefined].includes(changeTo(master, "etcd")?.action);

/** An API server uses only the etcd on its own machine, so it stops gracefully before that does. */
export function controlPlaneLane(master: MachineState): Lane {
  if (!restartsEtcd(master)) return configure(master, ...controlPlane);
  const change = changeTo(master, "kube-apiserver");
  const apiServer = change?.action === "restart" ? master : withRepair(master, "its etcd restarted", "kube-apiserver");
  return [
    { kind: "stop", machine: master.name, services: ["kube-apiserver"] },
    ...configure(master, "etcd"),
    ...configure(apiServer, "kube-apiserver"),
  ];
}
