// Writes a key to the cluster's etcd, once and for good: deleting the resource leaves the key.
import type { Machine, Pki } from "../../model/cluster";
import { FlotillaError } from "../../model/errors";
import type { Etcd } from "../../remote/etcd";
import { until } from "../../remote/wait";
import { etcdOf } from "./pool/etcd-access";
import { MachineClient } from "./pool/machine-client";
import { isKnown, type Provider } from "./provider";

export interface EtcdOnceInputs {
  key: string;
  value: string;
  masters: Machine[];
  secrets: { pki: Pki };
}

/** Whoever loses the race adopts an equal value. `members` are tried in turn, since any one may be down. */
export async function writeOnce(
  members: (() => Promise<Etcd>)[],
  key: string,
  value: string,
): Promise<{ created: boolean }> {
  let attempts = 0;
  const outcome = await until(`etcd did not take the key ${key}`, 60, async () => {
    const member = await members[attempts++ % members.length]?.();
    if (!member) throw new Error("there is no master");
    return member.putOnce(key, value);
  });
  // Neither value is shown, since either may be a secret.
  if (outcome.value !== value) {
    throw new FlotillaError(
      `Conflict: etcd already holds a different value for ${key}. Use that value, or another key`,
    );
  }
  return { created: outcome.created };
}

export const provider: Provider<EtcdOnceInputs, { created: boolean }> = {
  check({ key }) {
    if (isKnown(key) && (key === "" || /^\/registry(\/|$)|^compact_rev_key$/.test(key))) {
      return [`key is ${JSON.stringify(key)}: use one of your own, outside Kubernetes' /registry, such as /acme/name`];
    }
    return [];
  },
  diff: (_state, _news, changed) => (changed.includes("key") || changed.includes("value") ? "update" : "keep"),
  async create({ key, value, masters, secrets: { pki } }) {
    const members = masters.map((master) => () => etcdOf(new MachineClient(master, pki.ssh), pki, master.address));
    return { out: await writeOnce(members, key, value) };
  },
};
