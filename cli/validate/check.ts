import type { Machine } from "../../model/cluster";
import { messageOf } from "../../model/errors";
import { MachineClient } from "../../providers/dynamic/pool/machine-client";
import type { Kubernetes } from "../../remote/kubernetes";
import { allOf } from "../../remote/wait";
import type { FoundCluster } from "../state";

export interface Subject {
  cluster: FoundCluster;
  api: Kubernetes;
  /** A namespace that exists for this validation alone. */
  namespace: string;
  /** Nodes that have failed their own check. No pod is waited for there. */
  down: Set<string>;
}

export interface Check {
  name: string;
  /** Fails by throwing. */
  run(): Promise<unknown>;
  /** Why the check cannot apply to this cluster. */
  skip?: string;
}

export const clientOf = ({ cluster }: Subject, machine: Machine): MachineClient =>
  new MachineClient(machine, cluster.pki.ssh);

export const nodesOf = ({ cluster }: Subject): Machine[] => cluster.machines.filter(({ role }) => role !== "balancer");

export function expect(condition: unknown, otherwise: string): asserts condition {
  if (!condition) throw new Error(otherwise);
}

/** Tries something on each machine, and names those on which it fails. */
export function onEach(
  machines: Machine[],
  attempt: (machine: Machine, index: number) => Promise<unknown>,
): Promise<unknown> {
  const named = (machine: Machine, index: number) =>
    attempt(machine, index).catch((error: unknown) =>
      Promise.reject(new Error(`${machine.name}: ${messageOf(error)}`)),
    );
  return allOf(machines.map(named));
}
