// What a `flotilla` command asks of the `pulumi up` that it runs. It holds for that run alone, so it is passed in the
// environment and never written to config or state.
import type { Pki } from "../../model/cluster";

export interface RestoreRequest {
  /** Unset when the stack is empty, and its one cluster is meant. */
  cluster?: string;
  /** A file on this host. */
  snapshot: string;
  /** The stack's machines. Any other Node that the snapshot brings back is long gone. */
  known: string[];
  /** What an empty stack takes in place of new keys. */
  identity?: { clusterId: string; pki: Pki };
}

export interface Requests {
  restore?: RestoreRequest;
  /** Of the machines that are due for replacement, only these go. */
  roll?: string[];
  /** Machines that are given up, and must not be taken again in their own place. */
  replacing?: string[];
  /** Machines that the user has named, whose node-local volumes may go with them. */
  named?: string[];
}

export const requestsVariable = "FLOTILLA_REQUESTS";

export const requests = (): Requests => JSON.parse(process.env[requestsVariable] ?? "{}") as Requests;

export function restoreOf(cluster: string): RestoreRequest | undefined {
  const { restore } = requests();
  return (restore?.cluster ?? cluster) === cluster ? restore : undefined;
}
