import { z } from "zod";
import { overlaps, ports } from "../../../model/addresses";
import { type Conflict, problem } from "../../../model/config/checks";
import * as field from "../../../model/config/fields";
import type { Implication } from "../../../model/config/parse";
import type { Config } from "../../../model/config/schema";
import { bastionSchema, sshFields } from "../bastion";

const listing = z.strictObject({
  address: field.address(),
  hostKey: sshFields.hostKey(),
  name: field.nodeName().optional(),
  sshAddress: field.serverName().optional(),
  port: sshFields.port().optional(),
  user: sshFields.user().optional(),
  keyFile: sshFields.keyFile().optional(),
  zone: field.placeName().optional(),
});

export type Listing = z.output<typeof listing>;

/** Unlike other lists it keeps repeats, which are a slip of the pen and must be pointed out. */
const listings = () => z.array(listing, "use a list of hosts").default([]);

export const hostsSchema = z.strictObject({
  masters: listings().describe(
    "A list of `{ address, hostKey }`, each with an optional `name`, `zone`, `sshAddress`, `port`, `user` and `keyFile`.",
  ),
  balancers: listings().describe("The same. With none, the masters run HAProxy."),
  minions: z
    .record(z.string(), listings(), field.mapOr("list them by group, as under hosts.minions.default"))
    .default({})
    .describe("The same, by group."),
  spares: listings().describe("The same. `heal` and `replace` take from these."),
  user: sshFields
    .user()
    .default("root")
    .describe("The account on every host. Any but root needs `sudo` without a password."),
  port: sshFields.port().default(ports.ssh).describe("Every host's SSH port."),
  keyFile: sshFields.keyFile().optional().describe("The account's private key. Unset: the SSH agent's keys."),
  bastion: bastionSchema.optional(),
  vip: field.address().optional().describe("A free address on the balancers' network, which becomes the API's."),
  apiBalancer: field
    .serverName()
    .optional()
    .describe("In place of `vip`: a balancer of your own, which sends port 6443 to the masters."),
});

export type HostsConfig = z.output<typeof hostsSchema>;

export const nameOfHost = ({ name, address }: Listing): string => name ?? `host-${address.replaceAll(".", "-")}`;

/** Every list, by its key under `hosts`. */
export function listsOf({ masters, balancers, minions, spares }: HostsConfig): [string, Listing[]][] {
  const groups = Object.entries(minions).map(([group, list]): [string, Listing[]] => [`minions.${group}`, list]);
  return [...Object.entries({ masters, balancers }), ...groups, ["spares", spares]];
}

const masterCounts = [1, 3, 5, 7];

function* listingProblems(hosts: HostsConfig, { podCidr, serviceCidr }: Config["network"]): Iterable<Conflict> {
  const seen = new Map<string, string>();
  for (const [list, items] of listsOf(hosts)) {
    for (const [index, host] of items.entries()) {
      const { address, sshAddress = address, port = hosts.port } = host;
      const key = `hosts.${list}.${index}`;
      const marks = { address, name: nameOfHost(host), sshAddress: `${sshAddress}:${port}` };
      const [what, value] = Object.entries(marks).find((mark) => seen.has(mark.join(" "))) ?? [];
      if (what)
        yield problem(`${key}.${what}`, value, `${seen.get(`${what} ${value}`)} has it too: each host needs its own`);
      if (address === hosts.vip) yield problem("hosts.vip", address, `${key} has it: use an address that is free`);
      for (const mark of Object.entries(marks)) seen.set(mark.join(" "), key);
      for (const [name, range] of Object.entries({ podCidr, serviceCidr })) {
        if (overlaps(`${address}/32`, range))
          yield problem(`network.${name}`, range, `it holds ${key}.address: choose another range`);
      }
    }
  }
}

function* problems(config: Config & { hosts?: HostsConfig }): Iterable<Conflict> {
  const { hosts = hostsSchema.parse({}), masters, balancers, minions, network } = config;
  if (!masterCounts.includes(hosts.masters.length))
    yield problem("hosts.masters", undefined, "list 1, 3, 5 or 7 hosts, since etcd needs a majority");
  if (!hosts.vip === !hosts.apiBalancer)
    yield problem(
      "hosts.vip",
      hosts.vip,
      "set either it, a free address for the API, or hosts.apiBalancer, a name or address that leads to the masters",
      ["hosts.apiBalancer"],
    );
  if (hosts.apiBalancer && hosts.balancers.length > 0)
    yield problem("hosts.apiBalancer", hosts.apiBalancer, "it takes the place of hosts.balancers: remove one");
  yield* listingProblems(hosts, network);
  for (const group of Object.keys(minions).filter((name) => !(name in hosts.minions)))
    yield problem(`minions.${group}`, undefined, `list its hosts under hosts.minions.${group}`, ["hosts.minions"]);

  const groups = Object.entries(minions).map(([group, pool]) => [`minions.${group}`, pool] as const);
  const unused: Record<string, unknown> = {
    zones: config.zones[0],
    "network.nodeCidr": network.nodeCidr,
    "network.nameservers": network.nameservers[0],
    ...Object.fromEntries(
      (["apiCidrs", "sshCidrs", "nodePortCidrs"] as const).map((key) => [`access.${key}`, config.access[key][0]]),
    ),
  };
  for (const [key, pool] of [...Object.entries({ masters, balancers }), ...groups]) {
    Object.assign(unused, { [`${key}.flavor`]: pool.flavor, [`${key}.image`]: pool.image });
    if ("without" in pool) unused[`${key}.without`] = pool.without[0];
  }
  for (const [key, value] of Object.entries(unused)) {
    if (value !== undefined)
      yield problem(key, value, "the hosts cloud makes no machine, network or firewall: remove it");
  }
}

/** The lists give the counts, and which minion groups there are. */
function implied(typed: unknown): Implication[] {
  const list = z.array(z.unknown()).catch([]);
  const shape = z.object({ masters: list, balancers: list, minions: z.record(z.string(), list).catch({}) });
  const { masters = [], balancers = [], minions = {} } = shape.safeParse(typed).data ?? {};
  const count = (key: string, { length }: unknown[]) => ({
    key: `${key}.count`,
    value: length,
    reason: `hosts.${key} lists that many`,
  });
  return [
    ...(masterCounts.includes(masters.length) ? [count("masters", masters)] : []),
    count("balancers", balancers),
    { key: "minions", value: {} },
    ...Object.entries(minions).map(([group, hosts]) => count(`minions.${group}`, hosts)),
  ];
}

export const hostsRules = { problems, implied };
