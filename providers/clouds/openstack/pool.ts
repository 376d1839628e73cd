// A pool's servers, each with a port and volumes of its own, so that a new one can overlap the one it replaces. They are
// declared from today's config, which only counts when one is made.
import * as pulumi from "@pulumi/pulumi";
import { groupsOf, routesPods } from "../../../model/firewall";
import { declare } from "../../dynamic/declare";
import type { CloudMachine, PoolSpec } from "../cloud";
import { type Birth, bootPool } from "../identities";
import type { Front } from "./endpoint";
import type { SecurityGroups } from "./security-groups";
import { floatingIp, type Site } from "./site";

export interface PoolSite extends Site, Front {
  groups: SecurityGroups;
  floats: boolean;
  /** Unset: SSH goes straight to the floating IP, if there is one. */
  jumps?: CloudMachine["machine"]["jumps"];
}

/** Nova's usual quota is 10 members a group, and a roll doubles them. */
const softlyPlaced = 5;

/** The provider would delete first, since the name is given. */
const ignoring = (...ignoreChanges: string[]) => ({ ignoreChanges, deleteBeforeReplace: false });

function serverGroup({ project, config, network }: Site, name: string, parent: pulumi.Resource) {
  if (config.antiAffinity === "none") return undefined;
  const policy = config.antiAffinity === "soft" ? "soft-anti-affinity" : "anti-affinity";
  const policies = (project.major >= 5 ? policy : [policy]) as string[];
  const args = { ...project.where, name: pulumi.interpolate`flotilla-${network.id}-${name}`, policies };
  return new project.sdk.compute.ServerGroup(name, args, project.under(parent, ignoring())).id;
}

function declarePort(site: PoolSite, { role }: PoolSpec, { label, name }: Birth, parent: pulumi.Resource) {
  const { project, subnet, groups, endpoint, config } = site;
  const { network } = site.network;
  // Under OVN only the exact address makes a port a candidate for it.
  const addresses = [
    ...(role === "minion" || config.octavia ? [] : [endpoint.address]),
    ...(role !== "balancer" && routesPods(network) ? [network.podCidr] : []),
  ];
  const args = {
    name,
    // A change to this replaces the port, and with it the server. Unlike the name, no operator's edit is read back into it.
    valueSpecs: { name },
    networkId: subnet.networkId,
    fixedIps: [{ subnetId: subnet.id }],
    securityGroupIds: groupsOf[role].map((group) => groups.ids[group]),
    allowedAddressPairs: addresses.map((ipAddress) => ({ ipAddress })),
  };
  // Flotilla's own pairs never change, and operators add others by hand.
  const options = project.under(parent, ignoring("allowedAddressPairs"));
  return new project.sdk.networking.Port(label, { ...project.tagged, ...args }, options);
}

function declareDisks(
  site: Site,
  spec: PoolSpec,
  { label, name, zone }: Birth,
  imageId: pulumi.Input<string>,
  parent: pulumi.Resource,
) {
  const {
    project,
    lookups,
    config: { bootVolumeSize, volumeType },
  } = site;
  const volume = (use: "root" | "data", size: number, content = {}) => {
    const zones = pulumi.all([zone, lookups.volumeZones()]);
    const args = {
      ...{ ...project.where, ...content, size, volumeType, metadata: project.metadata },
      name: pulumi.interpolate`${name}-${use}`,
      availabilityZone: zones.apply(([own, all]) => (all.includes(own) ? own : undefined)) as pulumi.Output<string>,
      // Cinder ignores it. It replaces the volume, as `valueSpecs` does a port.
      schedulerHints: [{ additionalProperties: { flotilla: name } }],
    };
    const options = project.under(parent, ignoring("metadata", "size", "volumeType", "imageId", "availabilityZone"));
    const { id } = new project.sdk.blockstorage.Volume(`${label}/${use}`, args, options);
    return { sourceType: "volume", destinationType: "volume", uuid: id, bootIndex: use === "root" ? 0 : -1 };
  };
  const local = {
    sourceType: "image",
    destinationType: "local",
    uuid: imageId,
    bootIndex: 0,
    deleteOnTermination: true,
  };
  const data = spec.volumeSize > 0 ? [volume("data", spec.volumeSize)] : [];
  if (bootVolumeSize > 0) return { blockDevices: [volume("root", bootVolumeSize, { imageId }), ...data] };
  return { imageId, blockDevices: data.length > 0 ? [local, ...data] : [] };
}

export function declarePool(
  site: PoolSite,
  pool: string,
  spec: PoolSpec,
  parent: pulumi.ComponentResource,
): CloudMachine[] {
  if (spec.slots.length === 0) return [];
  const { project, lookups, config, subnet, groups, network, jumps, session } = site;
  const { image = config.image ?? "", flavor = config.flavor ?? "m1.small" } = spec;
  const { keyName: keyPair, configDrive, bootVolumeSize, antiAffinity } = config;
  const [imageId, flavorId, group] = [lookups.image(image), lookups.flavor(flavor), serverGroup(site, pool, parent)];
  const traits = { image, flavor, bootVolumeSize, antiAffinity };
  const blueprint = { zones: network.zones, volumeDevices: "/dev/vd[a-z] /dev/sd[a-z]", traits };
  const dependsOn = [...subnet.routing, ...groups.rules];
  const awaited: pulumi.Output<string>[] = [];

  const machines = bootPool(pool, spec, blueprint, parent, (birth) => {
    const { label, name, zone, userData } = birth;
    const [port, disks] = [declarePort(site, spec, birth, parent), declareDisks(site, spec, birth, imageId, parent)];
    const address = port.allFixedIps.apply(([own = ""]) => own);
    const schedulerHints = group && (antiAffinity === "hard" || awaited.length < softlyPlaced) ? [{ group }] : [];
    const availabilityZone = network.zones.length > 0 ? zone : undefined;
    // A change to one of these would resize, rebuild or replace a server that the pool has not let go of.
    const atBirth = { imageId: undefined, ...disks, flavorId, keyPair, configDrive, schedulerHints, availabilityZone };
    const args = {
      ...project.tagged,
      ...atBirth,
      name,
      userData,
      networks: [{ port: port.id }],
      metadata: project.metadata,
    };
    const options = project.under(parent, { ...ignoring(...Object.keys(atBirth)), dependsOn });
    const instance = new project.sdk.compute.Instance(label, args, options);
    awaited.push(pulumi.all([name, port.id, disks.blockDevices, flavorId, imageId]).apply(([own]) => own));

    const member = spec.role === "master" ? site.enlist?.(label, address) : undefined;
    // It stays with its port for life, so that an old machine can be reached until it goes.
    const externalAddress = site.floats ? floatingIp(site, label, port.id, parent, ["portId"]) : address;
    return {
      id: pulumi.all([instance.id, member?.urn]).apply(([id]) => id),
      address,
      externalAddress,
      sshAddress: jumps ? address : externalAddress,
      jumps,
      zone: instance.availabilityZone.apply((own) => own.replace(/[^\w.-]+/g, "-")),
    };
  });
  declare("OpenStackWatch", pool, { names: awaited, secrets: { session } }, { parent, dependsOn });
  return machines;
}
