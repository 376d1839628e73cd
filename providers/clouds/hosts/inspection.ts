// Looks at a host before anything is put on it.
import { overlaps, prefixLength } from "../../../model/addresses";
import type { Role, SshHost } from "../../../model/cluster";
import { HostClient } from "../../dynamic/pool/host-client";
import { folders, portsOf } from "./footprint";

export interface Host extends SshHost {
  name: string;
  address: string;
}

/** The cluster that wants a host. */
export interface Claimant {
  network: string;
  podCidr: string;
  serviceCidr: string;
}

export interface Inspection {
  machineId: string;
  /** How far its clock is ahead of this host's. */
  skewSeconds: number;
  addresses: string[];
  routes: string[];
  listening: number[];
  /** Services and data that Flotilla would overwrite, and remove when it leaves. */
  occupants: string[];
  /** Whose it is. `holders` are the slots that have it, of which there are two while it passes from one to another. */
  claim?: { network: string; pool: string; name: string; id: string; holders: string[] };
}

export async function inspect(host: Host): Promise<Inspection> {
  const client = new HostClient(host);
  await client.run("common", [["true"]]);
  const before = Date.now() / 1000;
  const lines = (await client.run("tenancy", [["inspect", ...folders]])).split("\n").map((line) => line.split(" "));
  const all = (name: string) => lines.filter(([key]) => key === name).flatMap((line) => line.slice(1));
  const [network, pool = "", name = "", id = ""] = all("claim");
  return {
    machineId: all("machineId").join(),
    skewSeconds: Math.round(Number(all("time")) - before),
    addresses: all("address"),
    routes: all("route"),
    listening: all("listening").map(Number),
    occupants: all("occupant"),
    claim: network ? { network, pool, name, id, holders: all("holder") } : undefined,
  };
}

const mostSkewSeconds = 30;

const resetRemedy = "If that no longer uses it, run `sudo flotilla-reset` there";

/** Why a host cannot take a role in this cluster. */
export function* objections({ address }: Host, found: Inspection, role: Role, claimant: Claimant): Iterable<string> {
  const { claim, skewSeconds, occupants } = found;
  if (!found.addresses.includes(address))
    yield `none of its interfaces has ${address}, only ${found.addresses.join(", ")}`;
  if (Math.abs(skewSeconds) > mostSkewSeconds)
    yield `its clock is ${Math.abs(skewSeconds)} s ${skewSeconds > 0 ? "ahead of" : "behind"} this host's: set the one that is wrong`;
  if (claim && claim.network !== claimant.network)
    yield `it belongs to another cluster, as ${claim.name}. ${resetRemedy}`;
  if (claim) return;
  for (const key of ["podCidr", "serviceCidr"] as const) {
    const route = found.routes.find(
      (own) => overlaps(own, claimant[key]) && prefixLength(own) >= prefixLength(claimant[key]),
    );
    if (route) yield `it has a route to ${route}, which is in network.${key}: choose another range`;
  }
  const busy = portsOf[role].filter((port) => found.listening.includes(port));
  if (busy.length > 0) yield `something listens on port ${busy.join(", ")}, which a ${role} needs`;
  if (occupants.length > 0)
    yield `it has ${occupants.join(", ")} already, which Flotilla would overwrite and later remove`;
}
