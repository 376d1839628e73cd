import {
  awaitNode,
  configure,
  download,
  isBroken,
  isDisruptive,
  needsDrain,
  nodeLane,
  withRegistration,
} from "./machine";
import { compact, type Lane, type MachineState, type NodeState, type Plan } from "./steps";

export interface MinionsState {
  machines: MachineState[];
  /** Minions that stay but cannot be reached. They are left as they are. */
  unreachable: string[];
  /** The Nodes that belong to this group. */
  nodes: NodeState[];
  flannel: boolean;
  maxUnavailable: number;
}

function inBatches(lanes: Lane[], size: number): Plan {
  return Array.from({ length: Math.ceil(lanes.length / size) }, (_, index) =>
    lanes.slice(index * size, (index + 1) * size),
  );
}

export function planMinions({ machines: found, unreachable, nodes, flannel, maxUnavailable }: MinionsState): Plan {
  const machines = found.map((machine) => withRegistration(machine, nodes, flannel));
  const staying = new Set([...machines.map(({ name }) => name), ...unreachable]);
  const leavers = nodes.map(({ name }) => name).filter((name) => !staying.has(name));

  const lane = (state: MachineState): Lane => [
    ...(needsDrain(state) ? [{ kind: "drain", machine: state.name } as const] : []),
    ...configure(state, "flotilla-host"),
    ...nodeLane(state, nodes),
    ...awaitNode(state),
  ];
  // What is already broken goes first, so that a bad setting stops there and reaches no working minion.
  const restarts = machines.filter(isDisruptive).sort((a, b) => Number(isBroken(b)) - Number(isBroken(a)));

  return compact([
    leavers.map((machine) => [{ kind: "checkVolumes", machine }]),
    download(machines),
    machines.filter((machine) => !isDisruptive(machine)).map(lane),
    ...inBatches(restarts.map(lane), maxUnavailable),
    ...inBatches(
      leavers.map((machine) => [
        { kind: "drain", machine },
        { kind: "deleteNode", machine },
      ]),
      maxUnavailable,
    ),
  ]);
}
