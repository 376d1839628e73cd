import { etcdClientUrl } from "../../../model/addresses";
import type { Pki } from "../../../model/cluster";
import { Etcd } from "../../../remote/etcd";
import type { TlsIdentity } from "../../../remote/https";
import { clientIdentity } from "../certificates";
import type { MachineClient } from "./machine-client";

const identities = new WeakMap<Pki, Promise<TlsIdentity>>();

/** The member at `address`, reached through a master, since only masters can reach etcd. */
export async function etcdOf(through: MachineClient, pki: Pki, address: string): Promise<Etcd> {
  const identity = identities.get(pki) ?? clientIdentity(pki, { authority: "etcd", commonName: "flotilla" });
  identities.set(pki, identity);
  return new Etcd(etcdClientUrl(address), await identity, through.dial);
}
