// The part of a pool that is the same on every cloud which boots machines from user-data.
import { type ComponentResource, type Output, type Unwrap } from "@pulumi/pulumi";
import { declare, type Lifted } from "../dynamic/declare";
import type { CloudMachine, PoolSpec } from "./cloud";

export interface Blueprint<Recipe> {
  zones: string[];
  /** Shell patterns for the devices among which a machine's volume appears. */
  volumeDevices: string;
  /** A change to any of these replaces the machines, as one to the pool's flavor, architecture or volume does. */
  traits: Record<string, Lifted<string | number | undefined>>;
  recipe: Recipe;
}

export interface Birth<Recipe> {
  /** The name for the slot's resources. */
  label: string;
  name: Output<string>;
  zone: Output<string>;
  userData: Output<string>;
  /** As it was when this machine was made. Made from it alone, a machine's resources never change in place. */
  recipe: Output<Unwrap<Recipe>>;
}

type Made = Pick<CloudMachine["machine"], "id" | "address" | "externalAddress" | "sshAddress" | "jumps" | "zone">;

export function bootPool<Recipe extends object>(
  pool: string,
  { role, prefix, slots, flavor, architecture, volumeSize, authorizedKey }: PoolSpec,
  { traits, ...blueprint }: Blueprint<Recipe>,
  parent: ComponentResource,
  make: (birth: Birth<Recipe>) => Made,
): CloudMachine[] {
  const common = { ...blueprint, pool: prefix, authorizedKey, traits: { flavor, architecture, volumeSize, ...traits } };
  return slots.map((slot) => {
    const label = `${pool}-${slot}`;
    const { out, secretOut } = declare("Identity", label, { ...common, slot }, { parent });
    const { name, zone, hostKey, firstHostKey } = out;
    const recipe = out.recipe as unknown as Output<Unwrap<Recipe>>;
    const made = make({ label, name, zone, recipe, userData: secretOut.userData });
    return {
      machine: { ...made, name, role, slot, hostKey },
      contact: { firstHostKey, hostPrivateKey: secretOut.hostPrivateKey },
    };
  });
}
