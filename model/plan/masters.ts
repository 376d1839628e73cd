import { withRole } from "../cluster";
import { FlotillaError } from "../errors";
import {
  awaitNode,
  changeTo,
  configure,
  download,
  isBroken,
  isDisruptive,
  needsDrain,
  nodeLane,
  withRegistration,
  withRepair,
} from "./machine";
import { hasQuorum, isMemberOf, membershipOf } from "./membership";
import {
  compact,
  inTurn,
  type Lane,
  type MachineState,
  type Member,
  type NodeState,
  type Plan,
  type Step,
} from "./steps";

export interface MastersState {
  /** Whether this is the pool's `create`, which alone may initialise etcd. */
  creating: boolean;
  machines: MachineState[];
  /** Empty when no member answers. */
  members: Member[];
  /** What the API says, if it answers. */
  api?: { nodes: NodeState[]; manifestsCurrent: boolean };
  /** Leaving balancers that still run. */
  retiring: string[];
  flannel: boolean;
}

const controllers = ["kube-controller-manager", "kube-scheduler"];
const balancing = (machine: MachineState): Lane => configure(machine, "haproxy", "keepalived");
const host = (machine: MachineState): Lane => configure(machine, "flotilla-host");
const steps = (machine: string, ...kinds: Exclude<Step["kind"], "configure" | "stop" | "leaveEtcd">[]): Lane =>
  kinds.map((kind) => ({ kind, machine }));
const leave = (member: Member): Step => ({ kind: "leaveEtcd", machine: member.name || member.address, member });

/** All masters start together. Nodes are not waited for, so that minions can start meanwhile. */
function found({ machines }: MastersState): Plan {
  const masters = withRole(machines, "master");
  const masterLane = (master: MachineState, index: number): Lane => [
    ...host(master),
    ...balancing(master),
    ...steps(master.name, "foundEtcd", "mark"),
    ...configure(master, "containerd", "kube-apiserver"),
    ...(index === 0 ? steps(master.name, "applyManifests") : []),
    ...nodeLane(
      { ...master, changes: master.changes.filter(({ service }) => service !== "containerd") },
      [],
      controllers,
    ),
  ];
  return [
    download(machines),
    // An earlier attempt that never reached the marker has served no client, so its data is worth nothing.
    masters
      .filter((master) => master.hasEtcdData || changeTo(master, "etcd")?.action !== "install")
      .map(({ name }) => steps(name, "resetEtcd")),
    [
      ...withRole(machines, "balancer").map((balancer) => [...host(balancer), ...balancing(balancer)]),
      ...masters.map(masterLane),
    ],
  ];
}

/** Without quorum there is nothing to protect, so every member that has its data starts at once. */
function regainQuorum({ machines, members }: MastersState): Plan {
  const holders = withRole(machines, "master").filter(({ hasEtcdData }) => hasEtcdData);
  const unwell = holders.filter((master) => changeTo(master, "etcd"));
  if (unwell.length > 0) return [download(unwell), unwell.map((master) => configure(master, "etcd"))];
  const cause =
    holders.length === 0 && members.length === 0
      ? "No master holds etcd's data"
      : "etcd has lost its quorum, and no restart on the masters that can be reached will bring it back";
  throw new FlotillaError(
    `${cause}. Flotilla never starts an empty etcd in its place, and has changed nothing. ` +
      "Bring the missing masters back, then run `pulumi up` again.",
  );
}

/** An API server uses only the etcd on its own machine, so it stops gracefully before that does. */
function controlPlaneLane(master: MachineState): Lane {
  const etcdRestarts = changeTo(master, "etcd")?.action === "restart";
  const stop: Lane = etcdRestarts ? [{ kind: "stop", machine: master.name, services: ["kube-apiserver"] }] : [];
  const apiServer = etcdRestarts ? withRepair(master, "its etcd restarted", "kube-apiserver") : master;
  return [...host(master), ...stop, ...configure(master, "etcd"), ...configure(apiServer, "kube-apiserver")];
}

function change(state: MastersState): Plan {
  const { machines, members, api } = state;
  const { voters, joiners, dead, leavers } = membershipOf(withRole(machines, "master"), members);

  // Each part below assumes that the one before it has worked, and is planned only once that has been observed.
  const ailing = voters.filter((master) => members.find(isMemberOf(master))?.healthy !== true);
  const stabilise = [
    download(ailing),
    ailing.map((master) => configure(withRepair(master, "it does not answer", "etcd"), "etcd")),
    ...inTurn(dead.map((member) => [leave(member)])),
    voters.filter(({ marked }) => !marked).map(({ name }) => steps(name, "mark")),
  ];
  if (compact(stabilise).length > 0) return stabilise;

  const joinLane = (master: MachineState): Lane => [
    ...host(master),
    ...steps(master.name, "resetEtcd", "joinEtcd", "mark"),
    ...configure(withRepair(master, "it joins", "kube-apiserver"), "kube-apiserver"),
  ];
  const balancers = inTurn(
    machines.map((machine) => [...(machine.role === "balancer" ? host(machine) : []), ...balancing(machine)]),
  );
  const down = voters.filter((master) =>
    ["install", "repair"].includes(changeTo(master, "kube-apiserver")?.action ?? ""),
  );
  if (!api || down.length > 0) {
    const mend = (api ? down : voters).map((master) => [...host(master), ...configure(master, "kube-apiserver")]);
    const plan = compact([...inTurn(mend), ...(api ? [] : [...inTurn(joiners.map(joinLane)), ...balancers])]);
    if (plan.length > 0) return [download(machines), ...plan];
    throw new FlotillaError("The masters run, but the API does not answer at the cluster's endpoint from this host.");
  }

  const { nodes } = api;
  const registered = (master: MachineState) => withRegistration(master, nodes, state.flannel);
  const asNode = (master: MachineState): Lane => [
    ...nodeLane(registered(master), nodes, controllers),
    ...awaitNode(registered(master)),
  ];
  const updateLane = (master: MachineState): Lane => [
    ...(isDisruptive({
      ...master,
      changes: master.changes.filter(({ service }) => !["haproxy", "keepalived"].includes(service)),
    })
      ? steps(master.name, "awaitMasters")
      : []),
    ...(needsDrain(master) && voters.length + joiners.length > 1 ? steps(master.name, "drain") : []),
    ...controlPlaneLane(master),
    ...asNode(master),
  ];
  const leavingNodes = nodes.filter((node) => !machines.some(({ name }) => name === node.name)).map(({ name }) => name);
  const leaveLane = (member: Member): Lane => [
    ...steps(member.name, "awaitMasters"),
    ...(leavingNodes.includes(member.name) ? steps(member.name, "drain") : []),
    ...steps(member.name, "retire"),
    leave(member),
  ];

  return [
    leavingNodes.map((name) => steps(name, "checkVolumes")),
    download(machines),
    // Joiners come first and leavers after HAProxy has let go of them, so the number of working masters never dips.
    ...inTurn(joiners.map(joinLane)),
    [api.manifestsCurrent ? [] : steps(machines[0]?.name ?? "", "applyManifests")],
    ...balancers,
    joiners.map(asNode),
    state.retiring.map((name) => steps(name, "retire")),
    ...inTurn(leavers.map(leaveLane)),
    leavingNodes.map((name) => steps(name, "deleteNode")),
    // What is already broken goes first, so that a bad setting stops there and reaches no working master.
    ...inTurn(voters.toSorted((a, b) => Number(isBroken(b)) - Number(isBroken(a))).map(updateLane)),
  ];
}

/** The next steps towards a pool of masters and balancers that is as wanted. Empty when it is. */
export function planMasters(state: MastersState): Plan {
  const { creating, machines, members } = state;
  const elsewhere = members.some((member) => !machines.some(({ address }) => address === member.address));
  if (creating && !elsewhere && !machines.some(({ marked }) => marked)) return compact(found(state));
  return compact(hasQuorum(members) ? change(state) : regainQuorum(state));
}
