// Takes in new machines: first contact, preflight and downloads. It depends on no other pool, so minions download
// while the masters start.
import limit from "p-limit";
import type { KeyPair, Machine, PoolSettings } from "../../model/cluster";
import { allOf } from "../../remote/wait";
import type { Witness } from "../clouds/witness";
import { awaitBoot } from "./boot";
import { concurrency, MachineClient, requireFit, step } from "./pool/machine-client";
import { type Provider, report } from "./provider";

/** The host key that a machine boots with, and the private half of the one that replaces it. */
export interface FirstContact {
  firstHostKey: string;
  hostPrivateKey: string;
}

export interface IntakeInputs {
  machines: Machine[];
  settings: PoolSettings;
  /** `contacts` is in the order of `machines`, and empty for machines that Flotilla does not boot. */
  secrets: { ssh: KeyPair; contacts: FirstContact[]; witness?: Witness };
}

async function admit({ machines, settings, secrets }: IntakeInputs, admitted: string[]) {
  const { boot } = settings.cluster.timeouts;
  const inTurn = limit(concurrency);
  const admitOne = async (machine: Machine, contact?: FirstContact) => {
    // An interrupted run may have replaced the first key already.
    const client = new MachineClient(machine, secrets.ssh, contact?.firstHostKey);
    if (contact) {
      await step(machine.name, "boot", async () => {
        await awaitBoot(client, boot, secrets.witness);
        const hostKey = ["replace_host_key", contact.hostPrivateKey, machine.hostKey] as const;
        await client.run("first-contact", [["await_cloud_init"], hostKey], boot);
      });
    }
    requireFit(machine, await client.observe(), settings);
    await step(machine.name, "download packages and the release", () => client.download({ machines, settings }));
    report(machine.name, "prepared");
  };
  await allOf(
    machines.flatMap((machine, index) =>
      admitted.includes(machine.id) ? [] : inTurn(admitOne, machine, secrets.contacts[index]),
    ),
  );
  return { out: { admitted: machines.map(({ id }) => id) } };
}

export const provider: Provider<IntakeInputs, { admitted: string[] }> = {
  diff: (_state, _news, changed) => (changed.includes("machines") ? "update" : "keep"),
  create: (inputs) => admit(inputs, []),
  update: (state, news) => admit(news, state.out.admitted),
};
