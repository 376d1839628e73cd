// Checks every newly listed host, alone and against the others, before any is touched.
import limit from "p-limit";
import type { Role } from "../../../model/cluster";
import { messageOf, refuse } from "../../../model/errors";
import { HostClient, keyOf } from "../../dynamic/pool/host-client";
import { concurrency } from "../../dynamic/pool/machine-client";
import { type Provider, updateIfChanged } from "../../dynamic/provider";
import { type Claimant, type Host, inspect, objections } from "./inspection";

export interface InventoryInputs {
  claimant: Claimant;
  vip?: string;
  /** A spare is checked as a master, since it may become one. */
  hosts: (Host & { role: Role })[];
}

/** Machine ids by address. */
type Checked = Record<string, string>;

async function check({ claimant, vip, hosts }: InventoryInputs, before: Checked) {
  const [checked, problems]: [Checked, string[]] = [{}, []];
  await limit(concurrency).map(hosts, async (host) => {
    const { name, address, role } = host;
    const known = before[address];
    if (known) return void (checked[address] = known);
    try {
      const found = await inspect(host);
      checked[address] = found.machineId;
      const isFirstLook = host === hosts[0] && Object.keys(before).length === 0 && !found.claim;
      const holder = vip && isFirstLook && (await new HostClient(host).run("tenancy", [["holder_of", vip]])).trim();
      if (holder) problems.push(`hosts.vip is "${vip}", and ${holder} answers there already`);
      problems.push(...Array.from(objections(host, found, role, claimant), (objection) => `${name}: ${objection}`));
    } catch (error) {
      problems.push(`${name}: ${messageOf(error)}`);
    }
  });
  for (const host of hosts) {
    const twin = checked[host.address] && hosts.find(({ address }) => checked[address] === checked[host.address]);
    if (twin && twin !== host)
      problems.push(
        `${host.name}: it has the machine id of ${twin.name}. If it is a clone, empty its /etc/machine-id and reboot it`,
      );
  }
  refuse("Nothing was changed, since these hosts cannot be used", problems.sort());
  return { out: checked };
}

export const provider: Provider<InventoryInputs, Checked> = {
  check({ hosts }) {
    const logins = hosts.flatMap(({ login, jumps = [] }) => [login, ...jumps.map((jump) => jump.login)]);
    for (const login of new Map(logins.map((each) => [each?.keyFile, each])).values()) if (login) keyOf(login);
    return [];
  },
  diff: updateIfChanged,
  create: (inputs) => check(inputs, {}),
  update: (state, news) => check(news, state.out),
};
