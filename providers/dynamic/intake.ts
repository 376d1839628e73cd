// Takes in new machines: first contact, preflight and downloads. It depends on no other pool, so minions download
// while the masters start.
import limit from "p-limit";
import type { KeyPair, Machine, PoolSettings } from "../../model/cluster";
import { allOf, until } from "../../remote/wait";
import { concurrency, MachineClient, requireFit, step } from "./pool/machine-client";
import { type Provider, report } from "./provider";

export interface IntakeInputs {
  machines: Machine[];
  settings: PoolSettings;
  /** Both in the order of `machines`. */
  firstHostKeys: string[];
  secrets: { ssh: KeyPair; hostPrivateKeys: string[] };
}

async function admit({ machines, settings, firstHostKeys, secrets }: IntakeInputs, admitted: string[]) {
  const { boot } = settings.cluster.timeouts;
  const inTurn = limit(concurrency);
  const admitOne = async (machine: Machine, index: number) => {
    // An interrupted run may have replaced the first key already.
    const client = new MachineClient(machine, secrets.ssh, firstHostKeys[index]);
    await step(machine.name, "boot", async () => {
      await until("it did not answer over SSH", boot, () => client.run("common", [["true"]]));
      const hostKey = ["replace_host_key", secrets.hostPrivateKeys[index] ?? "", machine.hostKey] as const;
      await client.run("first-contact", [["await_cloud_init"], hostKey], boot);
    });
    requireFit(machine, await client.observe(), settings);
    await step(machine.name, "download packages and the release", () => client.download(machines, settings));
    report(machine.name, "prepared");
  };
  await allOf(
    machines.flatMap((machine, index) => (admitted.includes(machine.id) ? [] : inTurn(admitOne, machine, index))),
  );
  return { out: { admitted: machines.map(({ id }) => id) } };
}

export const provider: Provider<IntakeInputs, { admitted: string[] }> = {
  diff: (_state, _news, changed) => (changed.includes("machines") ? "update" : "keep"),
  create: (inputs) => admit(inputs, []),
  update: (state, news) => admit(news, state.out.admitted),
};
