import { withRole } from "../cluster";
import { configure, download, withRepair } from "./machine";
import { steps } from "./master-lanes";
import { compact, type MachineState, type Plan } from "./steps";

const clients = ["kube-scheduler", "kube-controller-manager", "kube-apiserver"];

/**
 * Puts a snapshot in place of etcd's data on every master. Nothing stops until every one has checked and unpacked it.
 * The ordinary plan then starts the rest again.
 */
export function planRestore(machines: MachineState[], former: string[]): Plan {
  const masters = withRole(machines, "master");
  return compact([
    download(masters),
    masters.map(({ name }) => steps(name, "stageSnapshot")),
    [
      ...former.map((machine) => [{ kind: "retire" as const, machine, services: ["keepalived", ...clients, "etcd"] }]),
      ...masters.map(({ name }) => [{ kind: "stop" as const, machine: name, services: clients }]),
    ],
    masters.map(({ name }) => steps(name, "resetEtcd")),
    masters.map((master) => [
      ...steps(master.name, "adoptSnapshot", "mark"),
      ...configure(withRepair(master, "it is restored", "etcd"), "etcd"),
    ]),
  ]);
}

/** An upgrade begins with a snapshot on a master that takes them. */
export function withSnapshot(plan: Plan, master: string | undefined): Plan {
  const upgrades = plan
    .flat(2)
    .some((step) => step.kind === "configure" && step.changes.some(({ upgrade }) => upgrade));
  return upgrades && master ? [[steps(master, "snapshot")], ...plan] : plan;
}
