// Machines are servers that the user already has, reached over SSH.
import { output } from "@pulumi/pulumi";
import type { Role } from "../../../model/cluster";
import { declare } from "../../dynamic/declare";
import { bastionOf } from "../bastion";
import type { Cloud } from "../cloud";
import type { Host } from "./inspection";
import { type HostsConfig, type Listing, listsOf, nameOfHost } from "./schema";

function hostOf(listing: Listing, config: HostsConfig): Host {
  const {
    address,
    hostKey,
    sshAddress = address,
    user = config.user,
    port = config.port,
    keyFile = config.keyFile,
  } = listing;
  const jumps = config.bastion && [bastionOf(config.bastion)];
  return { name: nameOfHost(listing), address, sshAddress, hostKey, login: { user, port, keyFile }, jumps };
}

const roleOf = (list: string): Role =>
  list === "balancers" ? "balancer" : list.startsWith("minions.") ? "minion" : "master";

/** Only preview shows it, for a machine that is yet to join. */
const slotOf = (address: string) =>
  address
    .split(".")
    .slice(2)
    .reduce((sum, octet) => sum * 256 + Number(octet), 0);

export function hostsCloud(config: HostsConfig): Cloud {
  const { vip, apiBalancer, bastion } = config;
  const address = vip ?? apiBalancer ?? "";
  const lists = new Map(listsOf(config));
  const spares = config.spares.map((spare) => hostOf(spare, config));

  return {
    defaults: { architecture: "amd64", deletionProtection: true },
    fixed: { "hosts.vip": vip, "hosts.apiBalancer": apiBalancer },
    createNetwork(name, { id, network: { podCidr, serviceCidr } }, owner) {
      const claimant = { network: id, podCidr, serviceCidr };
      const hosts = [...lists].flatMap(([list, all]) =>
        all.map((each) => ({ ...hostOf(each, config), role: roleOf(list) })),
      );
      const inventory = declare("Inventory", name, { claimant, vip, hosts }, { parent: owner });
      return {
        cidr: output(undefined),
        region: "default",
        createCluster: () => ({
          endpoint: output({
            address,
            externalAddress: address,
            provided: !vip,
            bastion: bastion && bastionOf(bastion),
          }),
          createPool(name, { role, group }, parent) {
            const pool = role === "minion" ? `minions.${group}` : `${role}s`;
            // A slot is named after its host, so that taking one out of a list moves no other.
            return (lists.get(pool) ?? []).map((listing) => {
              const label = `${name}-${listing.address}`;
              const inputs = { claimant, pool, role, listed: hostOf(listing, config), spares };
              const { out } = declare("Host", label, inputs, { parent, dependsOn: inventory });
              const taken = out.host.address.apply(
                (own) => config.spares.find((spare) => spare.address === own) ?? listing,
              );
              const host = taken.apply((own) => hostOf(own, config));
              const tenancy = declare(
                "Tenancy",
                label,
                { host, holder: listing.address, token: out.token },
                { parent },
              );
              const { address, sshAddress, hostKey, login, jumps } = host;
              const id = tenancy.urn.apply(() => out.id);
              const zone = taken.apply((own) => own.zone ?? "default");
              const reach = { address, externalAddress: sshAddress, sshAddress, hostKey, login, jumps };
              return { machine: { ...reach, name: out.name, id, role, slot: slotOf(listing.address), zone } };
            });
          },
        }),
      };
    },
  };
}
