// A pool's servers, each with a port and volumes of its own, so that a new one can overlap the one it replaces.
import * as pulumi from "@pulumi/pulumi";
import { groupsOf, routesPods } from "../../../model/firewall";
import { declare } from "../../dynamic/declare";
import type { CloudMachine, PoolSpec } from "../cloud";
import { type Birth, bootPool } from "../identities";
import type { Front } from "./endpoint";
import type { SecurityGroups } from "./security-groups";
import type { Session } from "./session";
import { floatingIp, type Site } from "./site";

export interface PoolSite extends Site, Front {
  groups: SecurityGroups;
  session: pulumi.Output<Session>;
  floats: boolean;
  /** Unset: SSH goes straight to the floating IP, if there is one. */
  jumps?: CloudMachine["machine"]["jumps"];
}

/** The provider would delete first, since the name is given. */
const replacedByName = { replaceOnChanges: ["name"], deleteBeforeReplace: false };

function serverGroup({ project, config, network }: Site, name: string, parent: pulumi.Resource) {
  if (config.antiAffinity === "none") return undefined;
  const policy = config.antiAffinity === "soft" ? "soft-anti-affinity" : "anti-affinity";
  const policies = (project.major >= 5 ? policy : [policy]) as string[];
  const args = { ...project.where, name: pulumi.interpolate`flotilla-${network.id}-${name}`, policies };
  return new project.sdk.compute.ServerGroup(name, args, project.under(parent, { deleteBeforeReplace: false })).id;
}

function recipeOf(site: Site, name: string, spec: PoolSpec, parent: pulumi.Resource) {
  const { project, config } = site;
  const { image = config.image ?? "", flavor = config.flavor ?? "m1.small", volumeSize } = spec;
  const { keyName, configDrive, bootVolumeSize, volumeType, antiAffinity } = config;
  return {
    traits: { image, flavor, bootVolumeSize, antiAffinity },
    recipe: {
      imageId: project.image(image),
      flavorId: project.flavor(flavor),
      group: serverGroup(site, name, parent),
      volumeZones: volumeSize + bootVolumeSize > 0 ? project.volumeZones() : pulumi.output<string[]>([]),
      ...{ keyName, configDrive, bootVolumeSize, volumeSize, volumeType },
    },
  };
}

type Server = Birth<ReturnType<typeof recipeOf>["recipe"]>;

function declarePort(site: PoolSite, { role }: PoolSpec, { label, name }: Server, parent: pulumi.Resource) {
  const {
    project,
    subnet,
    groups,
    endpoint,
    config,
    network: { network },
  } = site;
  // Under OVN only the exact address makes a port a candidate for it.
  const addresses = [
    ...(role === "minion" || config.octavia ? [] : [endpoint.address]),
    ...(role !== "balancer" && routesPods(network) ? [network.podCidr] : []),
  ];
  const args = {
    name,
    networkId: subnet.networkId,
    fixedIps: [{ subnetId: subnet.id }],
    securityGroupIds: groupsOf[role].map((group) => groups.ids[group]),
    allowedAddressPairs: addresses.map((ipAddress) => ({ ipAddress })),
  };
  // Flotilla's own pairs never change, and operators add others by hand.
  const options = { ...replacedByName, ignoreChanges: ["allowedAddressPairs"] };
  return new project.sdk.networking.Port(label, { ...project.tagged, ...args }, project.under(parent, options));
}

function declareDisks(
  { project, config }: Site,
  spec: PoolSpec,
  { label, name, zone, recipe }: Server,
  parent: pulumi.Resource,
) {
  const availabilityZone = pulumi
    .all([zone, recipe.volumeZones])
    .apply(([own, all]) => (all.includes(own) ? own : undefined));
  const volume = (use: "root" | "data", size: pulumi.Output<number>, imageId?: pulumi.Output<string>) => {
    const optional = { availabilityZone, volumeType: recipe.volumeType } as object;
    const args = {
      ...project.where,
      ...optional,
      name: pulumi.interpolate`${name}-${use}`,
      size,
      imageId,
      metadata: project.metadata,
    };
    // Cinder adds metadata when it attaches one, and operators may grow or retype it.
    const options = { ...replacedByName, ignoreChanges: ["metadata", "size", "volumeType"] };
    const { id } = new project.sdk.blockstorage.Volume(`${label}/${use}`, args, project.under(parent, options));
    return { sourceType: "volume", destinationType: "volume", uuid: id, bootIndex: use === "root" ? 0 : -1 };
  };
  const local = {
    sourceType: "image",
    destinationType: "local",
    uuid: recipe.imageId,
    bootIndex: 0,
    deleteOnTermination: true,
  };
  const data = spec.volumeSize > 0 ? [volume("data", recipe.volumeSize)] : [];
  if (config.bootVolumeSize > 0)
    return { blockDevices: [volume("root", recipe.bootVolumeSize, recipe.imageId), ...data] };
  return { imageId: recipe.imageId, blockDevices: data.length > 0 ? [local, ...data] : [] };
}

export function declarePool(
  site: PoolSite,
  pool: string,
  spec: PoolSpec,
  parent: pulumi.ComponentResource,
): CloudMachine[] {
  if (spec.slots.length === 0) return [];
  const { project, subnet, groups, network, jumps, session } = site;
  const blueprint = {
    zones: network.zones,
    volumeDevices: "/dev/vd[a-z] /dev/sd[a-z]",
    ...recipeOf(site, pool, spec, parent),
  };
  const awaited: pulumi.Output<string>[] = [];

  const machines = bootPool(pool, spec, blueprint, parent, (server) => {
    const { label, name, zone, recipe, userData } = server;
    const [port, disks] = [declarePort(site, spec, server, parent), declareDisks(site, spec, server, parent)];
    const address = port.allFixedIps.apply(([own = ""]) => own);
    const optional = {
      availabilityZone: zone.apply((own) => own || undefined),
      keyPair: recipe.keyName,
      schedulerHints: recipe.group.apply((group) => (group ? [{ group }] : [])),
    } as object;
    const { flavorId, configDrive } = recipe;
    const args = {
      ...project.tagged,
      ...disks,
      ...optional,
      name,
      flavorId,
      configDrive,
      userData,
      networks: [{ port: port.id }],
      metadata: project.metadata,
    };
    const dependsOn = [...subnet.routing, ...groups.rules];
    // What operators do to a server, and the end of its flavor, must not resize, rebuild or replace it.
    const options = { ...replacedByName, dependsOn, ignoreChanges: ["flavorId", "imageId", "availabilityZone"] };
    const instance = new project.sdk.compute.Instance(label, args, project.under(parent, options));
    awaited.push(pulumi.all([name, port.id, disks.blockDevices]).apply(([own]) => own));

    const member = spec.role === "master" ? site.enlist?.(label, address) : undefined;
    const externalAddress = site.floats ? floatingIp(site, label, port.id, parent) : address;
    return {
      id: pulumi.all([instance.id, member?.urn]).apply(([id]) => id),
      address,
      externalAddress,
      sshAddress: jumps ? address : externalAddress,
      jumps,
      zone: instance.availabilityZone.apply((own) => own.replace(/[^\w.-]+/g, "-")),
    };
  });
  const watched = { names: awaited, secrets: { session } };
  declare("OpenStackWatch", pool, watched, { parent, dependsOn: [...subnet.routing, ...groups.rules] });
  return machines;
}
