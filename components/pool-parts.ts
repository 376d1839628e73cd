// What master pools and minion groups are both made of.
import * as pulumi from "@pulumi/pulumi";
import type { Architecture } from "../model/artifacts";
import type { Machine, PoolSettings, Role } from "../model/cluster";
import { nearestFirst, type Release, requestFor } from "../model/release";
import { artifactsOf } from "../model/software";
import type { CloudCluster, CloudMachine, PoolSpec } from "../providers/clouds/cloud";
import { declare, type Declared, type Lifted } from "../providers/dynamic/declare";
import type { ClusterConfig } from "./config";

/** A machine, as outputs show it. Its name is its Node's name. */
export type MachineInfo = Pick<Machine, "name" | "address" | "externalAddress" | "sshAddress" | "zone">;

/** What the parts of one pool have in common. */
export interface PoolFrame {
  name: string;
  parent: pulumi.ComponentResource;
  cloudCluster: CloudCluster;
  pki: Declared<"Pki">;
  architecture: Architecture;
}

type PoolRequest = Omit<PoolSpec, "architecture" | "authorizedKey">;

export function declareMachines(
  { parent, cloudCluster, pki, architecture }: PoolFrame,
  name: string,
  request: PoolRequest,
) {
  return cloudCluster.createPool(name, { ...request, architecture, authorizedKey: pki.out.authorizedKey }, parent);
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
  { name, parent, pki, cloudCluster }: PoolFrame,
  slots: CloudMachine[],
  settings: Settings,
) {
  const machines = slots.map(({ machine }) => machine);
  const roster = declare("Roster", name, { machines, settings }, { parent });
  const secrets = {
    ssh: pki.secretOut.ssh,
    contacts: slots.flatMap(({ contact }) => contact ?? []),
    witness: cloudCluster.witness,
  };
  const intake = declare("Intake", name, { machines, settings, secrets }, { parent });
  return { inputs: { machines, settings, roster: roster.out, secrets: { pki: pki.secretOut } }, intake };
}

/** The machines of these slots, known only once `after` is done. */
export function describeSlots(
  slots: CloudMachine[],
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
