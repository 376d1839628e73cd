// The resource for a group of minions.
import { isDeepStrictEqual } from "node:util";
import { nodeServices } from "../../fragments/services";
import { refuse } from "../../model/errors";
import { printForecast } from "./pool/forecast";
import { Minions, type MinionsInputs, planFrom } from "./pool/minions";
import { isDue, type PoolOut } from "./pool/pool";
import { type Provider, report, type State } from "./provider";

/** A minion that is down holds up no other. It fails the run only if it has missed a change. */
async function converge(inputs: MinionsInputs, last?: State<MinionsInputs, PoolOut>) {
  const out = await (await Minions.of(inputs)).converge(last?.out);
  if (!isDeepStrictEqual({ ...last?.settings, without: [] }, { ...inputs.settings, without: [] })) {
    refuse("These minions did not get the group's settings. Start them, or use `flotilla replace`", out.outstanding);
  }
  for (const problem of out.outstanding) report("warning", problem);
  return { out };
}

/** Whether nothing has changed but the way to the minions, which is no reason to touch them. */
function isOnlyRerouted(state: State<MinionsInputs, PoolOut>, news: MinionsInputs): boolean {
  const essence = ({ machines, settings, secrets }: MinionsInputs) => ({
    machines: machines.map((machine) => ({ ...machine, jumps: [] })),
    settings,
    secrets,
  });
  const follows = news.roster.revision === state.roster.revision + 1;
  return follows && !isDue(state, []) && isDeepStrictEqual(essence(state), essence(news));
}

export const provider: Provider<MinionsInputs, PoolOut> = {
  diff(state, news, changed) {
    if (!isDue(state, changed)) return "keep";
    printForecast(state, news, nodeServices, planFrom);
    return "update";
  },
  create: (inputs) => converge(inputs),
  update: async (state, news) => (isOnlyRerouted(state, news) ? { out: state.out } : converge(news, state)),
  read: async (state) => ({ out: await (await Minions.of(state)).survey(state.out) }),
  async delete(state) {
    await converge({ ...state, machines: [] }, state);
  },
};
