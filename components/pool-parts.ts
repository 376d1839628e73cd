// What master pools and minion groups are both made of.
import * as pulumi from "@pulumi/pulumi";
import type { Architecture } from "../model/artifacts";
import type { Endpoint, Machine, PoolSettings, Role } from "../model/cluster";
import { nearestFirst, type Release, requestFor } from "../model/release";
import { artifactsOf } from "../model/software";
import { declare, type Declared, type Lifted } from "../providers/dynamic/declare";
import type { ClusterConfig } from "./config";
import type { Network } from "./network";

/** A machine, as outputs show it. Its name is its Node's name. */
export type MachineInfo = Pick<Machine, "name" | "address" | "externalAddress" | "sshAddress" | "zone">;

/** What the parts of one pool have in common. */
export interface PoolFrame {
  name: string;
  parent: pulumi.ComponentResource;
  network: Network;
  pki: Declared<"Pki">;
  architecture: Architecture;
}

export interface Slot {
  machine: { [Key in keyof Machine]: pulumi.Input<Machine[Key]> };
  identity: Declared<"Identity">;
}

export interface SlotRequest {
  /** The start of each resource's name, and of each machine's. */
  label: string;
  pool: string;
  role: Role;
  slots: number[];
  flavor?: string;
  image?: string;
  volumeSize: number;
  endpoint?: pulumi.Output<Endpoint>;
}

export function declareSlots({ parent, network, pki, architecture }: PoolFrame, request: SlotRequest): Slot[] {
  const { label, pool, role, flavor, volumeSize, endpoint } = request;
  return request.slots.map((slot) => {
    const image = network.fabric.image(request.image);
    const { zones, cloud } = network;
    const identity = declare(
      "Identity",
      `${label}-${slot}`,
      {
        pool,
        slot,
        zones,
        traits: { image, flavor, architecture, volumeSize },
        volumeDevices: cloud.volumeDevices,
        authorizedKey: pki.out.authorizedKey,
      },
      { parent },
    );
    const { name, zone, hostKey } = identity.out;
    const spec = { name, role, pool, zone, image, flavor, volumeSize, endpoint, userData: identity.secretOut.userData };
    const made = network.fabric.createMachine(`${label}-${slot}`, spec, parent);
    return { identity, machine: { ...made, name, role, slot, zone, hostKey } };
  });
}

/** Pins a pool's release: as config asks or, for minions, exactly as `pinnedAs` is. */
export function declareRelease(frame: PoolFrame, role: Role, config: ClusterConfig, pinnedAs?: pulumi.Output<Release>) {
  const { mirrors, registries, regionFallback, urls, checksums, versions, images } = config.releases;
  const releaseInputs = {
    request: { version: config.version, versions, images },
    architecture: frame.architecture,
    names: artifactsOf(role, config.network.cni),
    mirrors: nearestFirst(mirrors, config.region, regionFallback).flat(),
    registries: nearestFirst(registries, config.region, regionFallback),
    urls,
    checksums,
  };
  const request = pinnedAs?.apply(requestFor) ?? releaseInputs.request;
  const { release } = declare("Release", frame.name, { ...releaseInputs, request }, { parent: frame.parent }).out;
  return { release, releaseInputs };
}

/** The inputs of a pool's resource, and the resource that it must wait for. */
export function declareRoster<Settings extends Lifted<PoolSettings> & { release: pulumi.Output<Release> }>(
  { name, parent, pki }: PoolFrame,
  slots: Slot[],
  settings: Settings,
) {
  const machines = slots.map(({ machine }) => machine);
  const roster = declare("Roster", name, { machines, settings }, { parent });
  const intake = declare(
    "Intake",
    name,
    {
      machines,
      settings,
      firstHostKeys: slots.map(({ identity }) => identity.out.firstHostKey),
      secrets: {
        ssh: pki.secretOut.ssh,
        hostPrivateKeys: slots.map(({ identity }) => identity.secretOut.hostPrivateKey),
      },
    },
    { parent },
  );
  return { inputs: { machines, settings, roster: roster.out, secrets: { pki: pki.secretOut } }, intake };
}

/** The machines of these slots, known only once `after` is done. */
export function describeSlots(
  slots: Slot[],
  after: pulumi.Resource & { id: pulumi.Output<string> },
): pulumi.Output<MachineInfo[]> {
  const machines = slots.map(({ machine: { name, address, externalAddress, sshAddress, zone } }) =>
    pulumi.output({ name, address, externalAddress, sshAddress, zone }),
  );
  return pulumi.all([pulumi.all(machines), after.id]).apply(([described]) => described);
}

/** Flags and free-form settings can hold passwords, so they are encrypted in state whenever there are any. */
export function guarded<Value extends object>(value: Value): Value | pulumi.Output<Value> {
  return Object.values(value).some((item) => item !== undefined)
    ? (pulumi.secret(value) as unknown as pulumi.Output<Value>)
    : value;
}
