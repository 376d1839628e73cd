import { isDeepStrictEqual } from "node:util";
import { nodeServices } from "../../../fragments/services";
import type { MinionSettings } from "../../../model/cluster";
import { refuse } from "../../../model/errors";
import { slotOf } from "../../../model/names";
import { planMinions } from "../../../model/plan/minions";
import type { Plan } from "../../../model/plan/steps";
import { until } from "../../../remote/wait";
import { type Provider, report } from "../provider";
import { connectApi } from "./api";
import { diffPool, Pool, type PoolInputs, type PoolOut } from "./pool";

export type MinionsInputs = PoolInputs<MinionSettings>;

/** Reaches the API at the cluster's endpoint and knows no master, so that neither pool's changes touch the other. */
class Minions extends Pool<MinionSettings> {
  static async of(inputs: MinionsInputs): Promise<Minions> {
    return new Minions(inputs, await connectApi(inputs.settings.cluster, inputs.secrets.pki));
  }

  protected servicesOf = nodeServices;

  protected isNamedToLeave(name: string): boolean {
    return this.roster.settings.without.includes(slotOf(name));
  }

  protected async plan(patience: number): Promise<Plan> {
    const { cluster, maxUnavailable } = this.roster.settings;
    const machines = await this.observeMachines(patience);
    const nodes = await until(`The API at ${this.api.url} did not answer`, patience, () => this.observeNodes());
    const flannel = cluster.network.cni === "flannel";
    return planMinions({ machines, nodes, flannel, maxUnavailable, unreachable: [...this.unreachable.keys()] });
  }
}

/** A minion that is down holds up no other. It fails the run only if it has missed a change. */
async function converge(inputs: MinionsInputs, settingsChanged: boolean) {
  const out = await (await Minions.of(inputs)).converge();
  if (settingsChanged)
    refuse("These minions did not get the group's settings. Start them or remove them", out.outstanding);
  for (const problem of out.outstanding) report("warning", problem);
  return { out };
}

export const provider: Provider<MinionsInputs, PoolOut> = {
  diff: diffPool,
  create: (inputs) => converge(inputs, true),
  update: (state, news) =>
    converge(news, !isDeepStrictEqual({ ...state.settings, without: [] }, { ...news.settings, without: [] })),
  read: async (state) => ({ out: await (await Minions.of(state)).survey() }),
  async delete(state) {
    await converge({ ...state, machines: [] }, false);
  },
};
