// The resource for a pool of masters and balancers.
import { isDeepStrictEqual } from "node:util";
import { manifests } from "../../fragments/manifests";
import { masterPoolServices } from "../../fragments/services";
import { balancersOf, type MasterSettings } from "../../model/cluster";
import { planMasters } from "../../model/plan/masters";
import { withSnapshot } from "../../model/plan/restore";
import type { Plan } from "../../model/plan/steps";
import { requireUpgradable } from "../../model/release";
import { type Foreseen, printForecast } from "./pool/forecast";
import { Masters, type MastersInputs } from "./pool/masters";
import { isDue, type PoolOut } from "./pool/pool";
import type { Provider, State } from "./provider";
import { foreseeRelease } from "./release";

function foreseenPlan(
  state: State<MastersInputs, PoolOut>,
  { roster, machines, nodes }: Foreseen<MasterSettings>,
): Plan {
  const { cluster } = roster.settings;
  const before = manifests({ ...state.roster, machines: state.machines, settings: state.settings });
  const plan = planMasters({
    creating: false,
    machines,
    members: state.out.seen?.members ?? [],
    api: { nodes, manifestsCurrent: isDeepStrictEqual(before, manifests(roster)) },
    flannel: cluster.network.cni === "flannel",
    retiring: balancersOf(state).flatMap(({ name }) => (machines.some((machine) => machine.name === name) ? [] : name)),
  });
  return withSnapshot(
    plan,
    state.settings.backups.enabled ? machines.find(({ hasEtcdData }) => hasEtcdData)?.name : undefined,
  );
}

// The pool is never replaced and never reads as gone, since its `create` is what may initialise etcd.
export const provider: Provider<MastersInputs, PoolOut> = {
  diff(state, news, changed) {
    if (!isDue(state, changed)) return "keep";
    const { release } = state.settings;
    requireUpgradable(release.versions, foreseeRelease(news.releaseInputs, news.settings.release, release).versions);
    printForecast(state, news, masterPoolServices, (foreseen) => foreseenPlan(state, foreseen));
    return "update";
  },
  create: async (inputs) => ({ out: await (await Masters.of(inputs)).converge() }),
  update: async (state, news) => ({ out: await (await Masters.of(news, state)).converge(state.out) }),
  read: async (state) => ({ out: await (await Masters.of(state, state)).survey(state.out) }),
};
