import { overlaps, prefixLength, sizeOf } from "../addresses";
import { artifactNames } from "../artifacts";
import type { Config } from "./schema";

export interface Problem {
  path: readonly PropertyKey[];
  value: unknown;
  remedy: string;
}

export interface Conflict extends Problem {
  /** The keys that it follows from. */
  causes: string[];
}

export function problem(key: string, value: unknown, remedy: string, others: string[] = []): Conflict {
  return { path: key.split("."), value, remedy, causes: [key, ...others] };
}

/** Addresses that clouds keep for themselves, and the API's. */
const reservedAddresses = 12;

const nodesOf = ({ masters, minions }: Config) =>
  Object.values(minions).reduce((sum, group) => sum + group.count, masters.count);
const countKeys = ({ minions }: Config) => [
  "masters.count",
  ...Object.keys(minions).map((name) => `minions.${name}.count`),
];

function* rangeProblems(config: Config): Iterable<Conflict> {
  const { network } = config;
  const ranges = (["nodeCidr", "podCidr", "serviceCidr"] as const).map((key) => [key, network[key]] as const);
  for (const [index, [key, range]] of ranges.entries()) {
    for (const [otherKey, other] of ranges.slice(index + 1)) {
      if (range && other && overlaps(range, other)) {
        const remedy = `it overlaps network.${otherKey} (${other}): choose separate ranges`;
        yield problem(`network.${key}`, range, remedy, [`network.${otherKey}`]);
      }
    }
  }

  const [nodes, counts] = [nodesOf(config), countKeys(config)];
  const bits = network.podSubnetLength - prefixLength(network.podCidr);
  if (bits < 2 || bits > 16) {
    const remedy = `use a length 2 to 16 more than that of network.podCidr (${network.podCidr})`;
    yield problem("network.podSubnetLength", network.podSubnetLength, remedy, ["network.podCidr"]);
  } else if (2 ** bits < nodes) {
    const remedy = `it has subnets for ${2 ** bits} nodes and there are ${nodes}: widen it or raise network.podSubnetLength`;
    yield problem("network.podCidr", network.podCidr, remedy, ["network.podSubnetLength", ...counts]);
  }
}

export const usualNodeCidr = "10.0.0.0/24";

/** For a cloud that makes the machines' range. */
export function* roomProblems(config: Config): Iterable<Conflict> {
  const { nodeCidr = usualNodeCidr } = config.network;
  const [room, machines] = [sizeOf(nodeCidr) - reservedAddresses, nodesOf(config) + config.balancers.count];
  if (room < machines) {
    const remedy = `it has room for ${room} machines and there are ${machines}: widen it`;
    yield problem("network.nodeCidr", nodeCidr, remedy, ["balancers.count", ...countKeys(config)]);
  }
}

function* releaseProblems({ region, releases }: Config): Iterable<Conflict> {
  for (const key of ["mirrors", "registries"] as const) {
    const regions = Object.keys(releases[key]);
    if (!releases.regionFallback && regions.length > 0 && !regions.includes(region ?? "")) {
      const remedy = `with releases.regionFallback off, it must be one of the regions in releases.${key}: ${regions.join(", ")}`;
      yield problem("region", region, remedy, [`releases.${key}`]);
    }
  }
  const paths = new Set(Object.values(releases.registries).map((registry) => new URL(registry).pathname));
  if (releases.regionFallback && paths.size > 1) {
    const remedy = "to stand in for each other, registries must keep the images under the same path";
    yield problem(
      "releases.registries",
      releases.registries,
      `${remedy}: align them or turn releases.regionFallback off`,
      ["releases.regionFallback"],
    );
  }
  for (const name of artifactNames) {
    if (releases.urls[name] && !Object.keys(releases.checksums).some((key) => key.startsWith(`${name}/`))) {
      const remedy = `add its SHA-256 sum to releases.checksums, as ${name}/VERSION/ARCHITECTURE`;
      yield problem(`releases.urls.${name}`, releases.urls[name], remedy, ["releases.checksums"]);
    }
  }
}

function* poolProblems({ network, masters, minions }: Config): Iterable<Conflict> {
  const arm = [masters, ...Object.values(minions)].some((pool) => pool.architecture === "arm64");
  if (arm && network.cni === "flannel" && network.flannelBackend === "udp") {
    yield problem("network.flannelBackend", "udp", "it runs on amd64 only: use vxlan or host-gw", ["network.cni"]);
  }
  for (const [name, { labels, taints }] of Object.entries(minions)) {
    for (const label of Object.keys(labels).filter((key) => key.startsWith("flotilla/"))) {
      yield problem(`minions.${name}.labels`, label, "Flotilla sets the labels under flotilla/: use another prefix");
    }
    const spelt = taints.map(({ key, effect }) => `${key}:${effect}`);
    for (const taint of new Set(spelt.filter((one, index) => spelt.indexOf(one) < index))) {
      yield problem(`minions.${name}.taints`, taint, "a key takes one value for each effect: keep one");
    }
  }
}

const nested = (one: string, other: string) => `${one}.`.startsWith(`${other}.`) || `${other}.`.startsWith(`${one}.`);

/** What is wrong between keys that are each right on their own. Nothing is concluded from the `unread` ones. */
export function crossCheck(config: Config, unread: readonly string[], others: Iterable<Conflict>): Problem[] {
  return [...others, ...rangeProblems(config), ...releaseProblems(config), ...poolProblems(config)].filter(
    ({ causes }) => !causes.some((cause) => unread.some((key) => nested(cause, key))),
  );
}
