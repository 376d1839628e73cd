import { download, isDisruptive, needsDrain, type NodeWork, nodeWork } from "./machine";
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

export function planMinions({ machines, unreachable, nodes, flannel, maxUnavailable }: MinionsState): Plan {
  const staying = new Set([...machines.map(({ name }) => name), ...unreachable]);
  const leavers = nodes.map(({ name }) => name).filter((name) => !staying.has(name));
  const work = machines.map((machine) => nodeWork(machine, nodes, flannel));
  const restartLane = ({ rest, update }: NodeWork): Lane => [
    ...(needsDrain(rest) ? [{ kind: "drain", machine: rest.name } as const] : []),
    ...update,
  ];

  return compact([
    leavers.map((machine) => [{ kind: "checkVolumes", machine }]),
    download(machines),
    work.map(({ mend, rest, update }) => [...mend, ...(isDisruptive(rest) ? [] : update)]),
    ...inBatches(work.filter(({ rest }) => isDisruptive(rest)).map(restartLane), maxUnavailable),
    ...inBatches(
      leavers.map((machine) => [
        { kind: "drain", machine },
        { kind: "deleteNode", machine },
      ]),
      maxUnavailable,
    ),
  ]);
}
