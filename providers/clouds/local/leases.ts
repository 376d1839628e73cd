import { mkdirSync, readdirSync, readlinkSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { addressAt, sizeOf } from "../../../model/addresses";
import { FlotillaError } from "../../../model/errors";
import { networkFolder } from "./host";

const firstOffset = 10;

/** A lease is a link from an address to its holder's name. The stack's lock keeps other processes out. */
function leasesOf(network: string) {
  const folder = join(networkFolder(network), "leases");
  mkdirSync(folder, { recursive: true });
  return {
    folder,
    holders: new Map(readdirSync(folder).map((address) => [address, readlinkSync(join(folder, address))])),
  };
}

/** The holder's address: the one it already has, or else the lowest that is free. */
export function lease(network: string, cidr: string, holder: string): string {
  const { folder, holders } = leasesOf(network);
  for (const [address, name] of holders) if (name === holder) return address;
  for (let offset = firstOffset; offset < sizeOf(cidr) - 1; offset++) {
    const address = addressAt(cidr, offset);
    if (holders.has(address)) continue;
    symlinkSync(holder, join(folder, address));
    return address;
  }
  throw new FlotillaError(
    `${cidr} has no address left for ${holder}. A roll needs room for old and new machines at once`,
  );
}

export function release(network: string, holder: string): void {
  const { folder, holders } = leasesOf(network);
  for (const [address, name] of holders) if (name === holder) rmSync(join(folder, address));
}
