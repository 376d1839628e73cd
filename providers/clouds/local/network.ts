import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { addressAt, overlaps, prefixLength } from "../../../model/addresses";
import { FlotillaError } from "../../../model/errors";
import type { Provider } from "../../dynamic/provider";
import { until } from "../../../remote/wait";
import { gatewayOf, holds, hostAddressOf, networkFolder, onHost, root } from "./host";
import { isBuilt } from "./image";
import { hostProblems, hostPrograms } from "./prerequisites";

export interface Inputs {
  network: string;
  cidr?: string;
  /** Ranges that the machines must not be given. */
  avoid: string[];
  mtu: number;
  nameservers: string[];
  /** Only so that everything missing from the host is named at once. */
  needs: { uplink: boolean; image?: string };
}

function claimOf(network: string): string | undefined {
  const file = join(networkFolder(network), "cidr");
  return existsSync(file) ? readFileSync(file, "utf8") : undefined;
}

/** Ranges that the host routes or resolves through, or that another stack holds even while it is down. */
async function rangesInUse(): Promise<string[]> {
  const routes = JSON.parse(await onHost(["ip", "-4", "-json", "route", "show", "type", "unicast"])) as {
    dst: string;
    gateway?: string;
  }[];
  const used = routes.flatMap(({ dst, gateway }) => [
    ...(dst === "default" ? [] : [dst]),
    ...(gateway ? [gateway] : []),
  ]);
  const claims = existsSync(root) ? readdirSync(root).flatMap((network) => claimOf(network) ?? []) : [];
  // A VPN's catch-all routes are as good as a default route.
  return [
    ...used.map((range) => (range.includes("/") ? range : `${range}/32`)).filter((range) => prefixLength(range) >= 8),
    ...claims,
  ];
}

export function chooseRange(wanted: string | undefined, used: string[]): string {
  const clashOf = (range: string) => used.find((other) => overlaps(range, other));
  const candidates = ["10.0.0.0/16", "172.29.0.0/16"].flatMap((block) =>
    Array.from({ length: 256 }, (_, index) => `${addressAt(block, index * 256)}/24`),
  );
  const range = wanted ?? candidates.find((candidate) => !clashOf(candidate));
  if (range && !clashOf(range)) return range;
  const cause = range
    ? `is "${range}", and this host already uses ${clashOf(range)}`
    : "is unset, and no usual range is free on this host";
  throw new FlotillaError(`network.nodeCidr ${cause}: choose a range that it does not use`);
}

async function bringUp({ network, cidr: wanted, avoid, mtu }: Inputs, known?: string) {
  // Another stack may claim a range between the look and the claim, which then fails.
  const cidr = await until("No range could be claimed", 2, async () => {
    const range = claimOf(network) ?? known ?? chooseRange(wanted, [...avoid, ...(await rangesInUse())]);
    await onHost(["claim_range", networkFolder(network), range]);
    return range;
  });
  const length = prefixLength(cidr);
  await onHost([
    "create_network",
    networkFolder(network),
    `${gatewayOf(cidr)}/${length}`,
    `${hostAddressOf(cidr)}/${length}`,
    mtu,
  ]);
  return { out: { cidr, up: true } };
}

export const provider: Provider<Inputs, { cidr: string; up: boolean }> = {
  check(news, olds) {
    const { uplink, image } = news.needs;
    const programs = {
      ...hostPrograms.always,
      ...(uplink && hostPrograms.uplink),
      ...(isBuilt(image) && hostPrograms.image),
    };
    const fixed = [["local.mtu", "mtu"] as const, ["network.nameservers", "nameservers"] as const]
      .filter(([, input]) => olds && !isDeepStrictEqual(olds[input], news[input]))
      .map(
        ([key, input]) =>
          `${key} is ${JSON.stringify(news[input])}, and cannot change on the local cloud: set it back to ${JSON.stringify(olds?.[input])}`,
      );
    return [...hostProblems(programs), ...fixed];
  },
  diff: ({ out }) => (out.up ? "keep" : "update"),
  create: (inputs) => bringUp(inputs),
  update: (state, news) => bringUp(news, state.out.cidr),
  // A restart of the host takes the network down, and the next `up --refresh` brings it back.
  read: async ({ network, out }) => ({ out: { ...out, up: await holds(["network_is_up", networkFolder(network)]) } }),
  async delete({ network }) {
    await onHost(["delete_network", networkFolder(network)]);
  },
};
