// The part of a pool that is the same on every cloud which boots machines from user-data.
import type { ComponentResource, Output } from "@pulumi/pulumi";
import { declare, type Lifted } from "../dynamic/declare";
import type { CloudMachine, PoolSpec } from "./cloud";

export interface Blueprint {
  zones: string[];
  /** Shell patterns for the devices among which a machine's volume appears. */
  volumeDevices: string;
  /** A change to any of these replaces the machines, as one to the pool's flavor, architecture or volume does. */
  traits: Record<string, Lifted<string | number | undefined>>;
}

export interface Birth {
  /** The name for the slot's resources. */
  label: string;
  name: Output<string>;
  zone: Output<string>;
  userData: Output<string>;
}

type Made = Pick<CloudMachine["machine"], "id" | "address" | "externalAddress" | "sshAddress" | "jumps" | "zone">;

export function bootPool(
  pool: string,
  { role, prefix, slots, flavor, architecture, volumeSize, authorizedKey }: PoolSpec,
  { traits, ...blueprint }: Blueprint,
  parent: ComponentResource,
  make: (birth: Birth) => Made,
): CloudMachine[] {
  const common = { ...blueprint, pool: prefix, authorizedKey, traits: { flavor, architecture, volumeSize, ...traits } };
  return slots.map((slot) => {
    const label = `${pool}-${slot}`;
    const { out, secretOut } = declare("Identity", label, { ...common, slot }, { parent });
    const { name, zone, hostKey, firstHostKey } = out;
    const made = make({ label, name, zone, userData: secretOut.userData });
    return {
      machine: { ...made, name, role, slot, hostKey },
      contact: { firstHostKey, hostPrivateKey: secretOut.hostPrivateKey },
    };
  });
}
