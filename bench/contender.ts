import type { Kubernetes } from "../remote/kubernetes";

/** What both sides build. */
export interface Shape {
  masters: number;
  minions: number;
  version: string;
}

/** A cluster, and the installer that works on it. Nothing that is done before `create` is timed. */
export interface Contender {
  create(): Promise<void>;
  upgrade(version: string): Promise<void>;
  /** The first master's machine is already off. */
  replaceFirstMaster(): Promise<void>;
  look(): Promise<{ api: Kubernetes; masters: { name: string; address: string }[] }>;
  remove(): Promise<void>;
}
