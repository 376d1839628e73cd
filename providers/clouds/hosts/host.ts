// Which host a slot has: the one that is listed or, once that has been given up, a spare. The claim is kept on the host.
import { randomUUID } from "node:crypto";
import type { Role } from "../../../model/cluster";
import { FlotillaError, listError, messageOf } from "../../../model/errors";
import { HostClient } from "../../dynamic/pool/host-client";
import { type Provider, report } from "../../dynamic/provider";
import { requests } from "../../dynamic/requests";
import { resetScript } from "./footprint";
import { type Claimant, type Host, inspect, objections } from "./inspection";

export interface HostInputs {
  claimant: Claimant;
  /** Its key under `hosts`. */
  pool: string;
  role: Role;
  listed: Host;
  spares: Host[];
}

export interface HostOut {
  name: string;
  /** Lasts until the host is cleaned. */
  id: string;
  /** Tells this claim from an earlier one by the same slot, whose end must clean nothing. */
  token: string;
  host: Host;
}

/** The addresses that this run has claimed, and which are therefore in use. */
export const claimedNow = new Set<string>();

/** Slots of one run take spares in turn, so that no two take the same. */
let spareTaken: Promise<unknown> = Promise.resolve();

async function claim({ claimant, pool, role, listed }: HostInputs, host: Host): Promise<HostOut> {
  const { replacing = [] } = requests();
  if (replacing.includes(host.name)) throw new Error("it is the one being replaced");
  const found = await inspect(host);
  const problems = [...objections(host, found, role, claimant)];
  if (problems.length > 0) throw new Error(problems.join("; "));
  if (found.claim && found.claim.pool !== pool)
    throw new Error(
      `it is among hosts.${found.claim.pool}: remove it there and run \`pulumi up\` before you list it here`,
    );
  if (host !== listed && !found.claim?.holders.includes(listed.address)) {
    if (found.claim) throw new Error("it stands in for another");
    if (replacing.length === 0) throw new Error("only `flotilla heal` and `flotilla replace` take a spare");
  }
  const { name = host.name, id = randomUUID() } = found.claim ?? {};
  const token = randomUUID();
  const record = [claimant.network, pool, name, id, claimant.podCidr].join(" ");
  await new HostClient(host).run("tenancy", [["lock"], ["claim", record, listed.address, token, resetScript()]]);
  claimedNow.add(host.address);
  if (host !== listed) report(name, `stands in for ${listed.name}`);
  return { name, id, token, host };
}

async function choose(inputs: HostInputs): Promise<{ out: HostOut }> {
  const reasons: string[] = [];
  const attempt = (host: Host) =>
    claim(inputs, host).catch((error: unknown) => void reasons.push(`${host.name}: ${messageOf(error)}`));
  const takeSpare = async () => {
    for (const spare of inputs.spares) {
      const out = await attempt(spare);
      if (out) return out;
    }
  };
  const out =
    (await attempt(inputs.listed)) ?? ((await (spareTaken = spareTaken.then(takeSpare))) as HostOut | undefined);
  if (out) return { out };
  const remedy = requests().replacing ? ". Add one to hosts.spares, or list another in its place" : "";
  throw listError(`There is no host for ${inputs.listed.name}${remedy}`, reasons);
}

export const provider: Provider<HostInputs, HostOut> = {
  diff({ out }, { listed, spares, pool }) {
    const now = [listed, ...spares].find(({ address }) => address === out.host.address);
    if (!now) {
      const remedy = `Put it back, or list it in hosts.${pool} in place of that one`;
      throw new FlotillaError(`${out.name} stands in for ${listed.name}, and is no longer in hosts.spares. ${remedy}`);
    }
    if (now.name !== out.host.name)
      throw new FlotillaError(`${out.host.name} cannot be renamed while it is in the cluster`);
    // With another key it has probably been installed anew, and lost its claim.
    return now.hostKey === out.host.hostKey ? "keep" : "replace";
  },
  create: choose,
  async read({ out }) {
    const found = await inspect(out.host).catch(() => undefined);
    return found && found.claim?.id !== out.id ? undefined : { out };
  },
};
