import type { ComponentResource, Input, Output } from "@pulumi/pulumi";
import type { Architecture } from "../../model/artifacts";
import type { CloudOverrides, Endpoint, Role } from "../../model/cluster";
import type { Config } from "../../model/config/schema";

/** Makes networks and machines. It knows nothing of Kubernetes, and never changes a machine in place. */
export interface Cloud {
  /** What `region`, `zones` and `architecture` mean when they are unset. */
  readonly defaults: { region: string; zone: string; architecture: Architecture };
  /** Shell patterns for the devices among which a machine's volume appears. */
  readonly volumeDevices: string;
  readonly overrides?: CloudOverrides;
  createNetwork(name: string, spec: NetworkSpec, parent: ComponentResource): CloudNetwork;
}

export interface NetworkSpec extends Pick<Config, "zones" | "network"> {
  /** Unique to this network, and the same in every run. Tag all that belongs to it with this. */
  id: Output<string>;
}

export interface CloudNetwork {
  readonly cidr: Output<string>;
  /** Resolves an image, or the cloud's default, to an id that stays the same until the name given changes. */
  image(name: string | undefined): Input<string>;
  /** Reserves the API's address, which balancers pass among themselves and which outlives every machine. */
  createEndpoint(name: string, parent: ComponentResource): Output<Endpoint>;
  /** Must not wait for the machine to boot. When `spec.name` changes, the new machine is made before the old one goes. */
  createMachine(name: string, spec: MachineSpec, parent: ComponentResource): CloudMachine;
}

export interface MachineSpec {
  name: Output<string>;
  role: Role;
  /** The same for all machines that should be kept apart. */
  pool: string;
  zone: Output<string>;
  image: Input<string>;
  flavor?: string;
  /** In GB. With 0 there is no volume. */
  volumeSize: number;
  userData: Output<string>;
  /** Set on masters and balancers, any of which may come to hold this address. */
  endpoint?: Output<Endpoint>;
}

export interface CloudMachine {
  /** Changes whenever the machine is made anew. */
  id: Output<string>;
  address: Output<string>;
  externalAddress: Output<string>;
  /** The machine's own, never the endpoint's. */
  sshAddress: Output<string>;
}
