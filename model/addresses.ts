import { IPv4 } from "ipaddr.js";

function bounds(cidr: string): { first: number; size: number } {
  const first = IPv4.networkAddressFromCIDR(cidr).octets.reduce((sum, octet) => sum * 256 + octet);
  return { first, size: 2 ** (32 - prefixLength(cidr)) };
}

export function isAddress(text: string): boolean {
  return IPv4.isValidFourPartDecimal(text);
}

export function isCidr(text: string): boolean {
  return isAddress(text.split("/")[0] ?? "") && IPv4.isValidCIDR(text);
}

export function prefixLength(cidr: string): number {
  return IPv4.parseCIDR(cidr)[1];
}

export function sizeOf(cidr: string): number {
  return bounds(cidr).size;
}

/** The address `offset` places into a range. */
export function addressAt(cidr: string, offset: number): string {
  const { first, size } = bounds(cidr);
  if (offset >= size) throw new RangeError(`${cidr} has no address number ${offset}`);
  return IPv4.parse(String(first + offset)).toString();
}

export function overlaps(one: string, other: string): boolean {
  const [a, b] = [bounds(one), bounds(other)];
  return a.first < b.first + b.size && b.first < a.first + a.size;
}

/** The Service address of the API, which the API server takes by itself. */
export const apiServiceAddress = (serviceCidr: string): string => addressAt(serviceCidr, 1);

export const dnsServiceAddress = (serviceCidr: string): string => addressAt(serviceCidr, 10);

export const ports = { ssh: 22, api: 6443, etcdClient: 2379, etcdPeer: 2380, kubelet: 10250 } as const;

export const apiUrl = (host: string): string => `https://${host}:${ports.api}`;
export const etcdClientUrl = (host: string): string => `https://${host}:${ports.etcdClient}`;
export const etcdPeerUrl = (host: string): string => `https://${host}:${ports.etcdPeer}`;
