import type { Role } from "../cluster";
import type { Change } from "../service";

/** A machine of the pool, as it was found. */
export interface MachineState {
  name: string;
  role: Role;
  address: string;
  changes: Change[];
  hasEtcdData: boolean;
  /** Whether it bears the marker written at etcd's first quorum. */
  marked: boolean;
}

export interface NodeState {
  name: string;
  /** Whether its labels, taints and cordon are as wanted. */
  settled: boolean;
  /** Registered by an earlier machine of the same name. */
  stale: boolean;
}

export interface Member {
  id: string;
  /** Empty until the member has started. */
  name: string;
  address: string;
  learner: boolean;
  healthy: boolean;
}

export type Step = { machine: string } & (
  | { kind: "download" }
  | { kind: "configure"; changes: Change[] }
  | { kind: "stop"; services: string[] }
  /** Stops etcd and sets its data aside. */
  | { kind: "resetEtcd" }
  | { kind: "foundEtcd" }
  /** Adds a learner, starts it, and promotes it once it has caught up. */
  | { kind: "joinEtcd" }
  | { kind: "leaveEtcd"; member: Member }
  | { kind: "mark" }
  | { kind: "snapshot" }
  /** Checks the snapshot to restore, and unpacks it beside the live data. */
  | { kind: "stageSnapshot" }
  | { kind: "adoptSnapshot" }
  /** Waits until every API server is ready, before this machine's is taken down. */
  | { kind: "awaitMasters" }
  | { kind: "applyManifests" }
  /** Waits for the Node, then sets its labels and taints and lifts Flotilla's cordon. */
  | { kind: "settleNode" }
  | { kind: "awaitNode" }
  | { kind: "checkVolumes" }
  | { kind: "drain" }
  /** Stops a leaver's services, or only the ones named, if it can be reached. */
  | { kind: "retire"; services?: string[] }
  | { kind: "deleteNode" }
);

/** Steps that run in order. */
export type Lane = Step[];
/** Lanes that run side by side. */
export type Stage = Lane[];
/** Stages that run in order. Once they have, the pool is observed and planned again, until the plan is empty. */
export type Plan = Stage[];

export const inTurn = (lanes: Lane[]): Plan => lanes.map((lane) => [lane]);

export function compact(plan: Plan): Plan {
  return plan.map((stage) => stage.filter((lane) => lane.length > 0)).filter((stage) => stage.length > 0);
}

function describeChanges(changes: Change[]): string {
  const verbs = { install: "start", repair: "restart", restart: "restart", write: "update", remove: "remove" };
  const installs = changes.filter(({ action }) => action === "install").map(({ service }) => service);
  return [
    ...(installs.length > 0 ? [`start ${installs.join(", ")}`] : []),
    ...changes
      .filter(({ action }) => action !== "install")
      .map(({ action, service, reason }) => `${verbs[action]} ${service} (${reason})`),
  ].join("; ");
}

const phrases = {
  download: "download packages and the release",
  resetEtcd: "set aside any etcd data",
  snapshot: "take a snapshot",
  stageSnapshot: "check and unpack the snapshot",
  adoptSnapshot: "put the snapshot in place",
  foundEtcd: "start etcd as a founding member",
  joinEtcd: "join etcd, as a learner first",
  leaveEtcd: "leave etcd",
  mark: "record that etcd is initialised",
  awaitMasters: "check that the other masters are ready",
  applyManifests: "apply the cluster's roles, bindings and DNS",
  settleNode: "set the Node's labels and taints",
  awaitNode: "wait for the Node to be ready",
  checkVolumes: "check for node-local volumes",
  drain: "drain",
  deleteNode: "remove the Node",
};

export function describeStep(step: Step): string {
  if (step.kind === "configure") return describeChanges(step.changes);
  if (step.kind !== "stop" && step.kind !== "retire") return phrases[step.kind];
  return `stop ${step.services?.join(", ") ?? "its services"}`;
}

/** Precautions and housekeeping, which would only bury what a reader of a preview wants to know. */
const unremarkable: Step["kind"][] = ["download", "resetEtcd", "mark", "awaitMasters", "awaitNode", "checkVolumes"];

/** A line for each lane. Lanes with the same number run side by side. */
export function describePlan(plan: Plan): string[] {
  const remarkable = compact(
    plan.map((stage) => stage.map((lane) => lane.filter(({ kind }) => !unremarkable.includes(kind)))),
  );
  return remarkable.flatMap((stage, index) =>
    stage.map((lane) => `${index + 1}. ${lane[0]?.machine}: ${lane.map(describeStep).join("; ")}`),
  );
}
