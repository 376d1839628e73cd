import { withRole } from "../cluster";
import { FlotillaError } from "../errors";
import { changeTo, configure, download, isDisruptive, mends, needsDrain, nodeWork, withRepair } from "./machine";
import {
  asNode,
  balancingLane,
  controlPlaneLane,
  foundLane,
  joinLane,
  leave,
  rebalance,
  releaseAddress,
  steps,
} from "./master-lanes";
import { hasQuorum, isMemberOf, type Membership, membershipOf } from "./membership";
import { compact, inTurn, type Lane, type MachineState, type Member, type NodeState, type Plan } from "./steps";

export interface MastersState {
  /** Whether this is the pool's `create`, which alone may initialise etcd. */
  creating: boolean;
  machines: MachineState[];
  /** Empty when no member answers. */
  members: Member[];
  /** What the API says, if it answers. */
  api?: { nodes: NodeState[]; manifestsCurrent: boolean };
  /** Leaving masters and balancers that may still hold the cluster's address. */
  retiring: string[];
  flannel: boolean;
}

/** All masters start together. Nodes are not waited for, so that minions can start meanwhile. */
function found({ machines, retiring }: MastersState): Plan {
  const masters = withRole(machines, "master");
  return [
    download(machines),
    // An earlier attempt that never reached the marker has served no client, so its data is worth nothing.
    masters
      .filter((master) => master.hasEtcdData || changeTo(master, "etcd")?.action !== "install")
      .map(({ name }) => steps(name, "resetEtcd")),
    releaseAddress(retiring),
    [
      ...withRole(machines, "balancer").map(balancingLane),
      ...masters.map((master, index) => foundLane(master, index === 0)),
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
      "Bring the missing masters back and run `pulumi up` again, or go back to a snapshot with `flotilla restore`.",
  );
}

/** Afterwards every member is a working voter. */
function mendEtcd({ members }: MastersState, { voters, dead }: Membership): Plan {
  const ailing = voters.filter((master) => members.find(isMemberOf(master))?.healthy !== true);
  return [
    download(ailing),
    ailing.map((master) => configure(withRepair(master, "it does not answer", "etcd"), "etcd")),
    ...inTurn(dead.map(leave)),
    voters.filter(({ marked }) => !marked).map(({ name }) => steps(name, "mark")),
  ];
}

/** What broke an API server may be its etcd's settings, so they are put right too, unless that would lose quorum. */
function mendApiServers({ members }: MastersState, { voters }: Membership): Plan {
  const down = voters.filter((master) => mends(changeTo(master, "kube-apiserver")));
  const lane = (master: MachineState) =>
    members.length === 2 ? configure(master, "kube-apiserver") : controlPlaneLane(master);
  return [download(down), ...inTurn(down.map(lane))];
}

/** Does what needs no API, in case that brings it back. API servers that seem to work are restarted last of all. */
function regainApi({ machines, retiring }: MastersState, { voters, joiners }: Membership): Plan {
  const plan = [
    [...inTurn(joiners.map(joinLane)), ...rebalance(machines, retiring)],
    inTurn(voters.map((master) => configure(master, "kube-apiserver"))),
  ].find((remedy) => compact(remedy).length > 0);
  if (plan) return [download(machines), ...plan];
  throw new FlotillaError("The masters run, but the API does not answer at the cluster's endpoint from this host.");
}

function change(state: MastersState, membership: Membership): Plan {
  const { machines, api, flannel, retiring } = state;
  if (!api) return regainApi(state, membership);
  const { voters, joiners, leavers } = membership;
  const workOn = (master: MachineState) => nodeWork(asNode(master), api.nodes, flannel);
  const leavingNodes = api.nodes.map(({ name }) => name).filter((name) => !machines.some((each) => each.name === name));

  const isLeaver = (name: string) => leavers.some((member) => member.name === name);
  const deleteNodes = (names: string[]) => names.map((name) => steps(name, "deleteNode"));

  const leaveLane = (member: Member): Lane => [
    ...steps(member.name, "awaitMasters"),
    ...(leavingNodes.includes(member.name) ? steps(member.name, "drain") : []),
    ...steps(member.name, "retire"),
    ...leave(member),
  ];
  const updateLane = (master: MachineState): Lane => {
    const { rest, update } = workOn(master);
    const controlPlane = voters.includes(master) ? controlPlaneLane(master) : [];
    return [
      ...(controlPlane.length > 0 || isDisruptive(rest) ? steps(master.name, "awaitMasters") : []),
      ...(needsDrain(rest) && voters.length + joiners.length > 1 ? steps(master.name, "drain") : []),
      ...controlPlane,
      ...update,
    ];
  };

  return [
    leavingNodes.map((name) => steps(name, "checkVolumes")),
    // The pods of a master that has left etcd already, DNS among them, start elsewhere while its successor joins.
    [...download(machines), ...deleteNodes(leavingNodes.filter((name) => !isLeaver(name)))],
    // Leavers go only when all that stay work and HAProxy has let go, so the number of working masters never dips.
    ...inTurn(joiners.map(joinLane)),
    [api.manifestsCurrent ? [] : steps(machines[0]?.name ?? "", "applyManifests")],
    ...rebalance(machines, retiring),
    ...inTurn(voters.map((master) => workOn(master).mend)),
    joiners.map((master) => workOn(master).mend),
    ...inTurn(leavers.map(leaveLane)),
    deleteNodes(leavingNodes.filter(isLeaver)),
    // Restarts come last, when the membership is whole and can spare a voter.
    ...inTurn([...voters, ...joiners].map(updateLane)),
  ];
}

/** The next steps towards a pool of masters and balancers that is as wanted. Empty when it is. */
export function planMasters(state: MastersState): Plan {
  const { creating, machines, members } = state;
  if (!hasQuorum(members)) {
    return compact(creating && !machines.some(({ marked }) => marked) ? found(state) : regainQuorum(state));
  }
  const membership = membershipOf(withRole(machines, "master"), members);
  // Each phase assumes that the ones before it have worked, and is planned only once that has been observed.
  for (const phase of [mendEtcd, mendApiServers, change]) {
    const plan = compact(phase(state, membership));
    if (plan.length > 0) return plan;
  }
  return [];
}
