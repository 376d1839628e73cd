import { nodeServices } from "../../../fragments/services";
import type { MinionSettings } from "../../../model/cluster";
import { slotOf } from "../../../model/names";
import { planMinions } from "../../../model/plan/minions";
import type { Plan } from "../../../model/plan/steps";
import { until } from "../../../remote/wait";
import { connectApi } from "./api";
import type { Foreseen } from "./forecast";
import { Pool, type PoolInputs } from "./pool";

export type MinionsInputs = PoolInputs<MinionSettings>;

/** Reaches the API at the cluster's endpoint and knows no master, so that neither pool's changes touch the other. */
export class Minions extends Pool<MinionSettings> {
  static async of(inputs: MinionsInputs): Promise<Minions> {
    return new Minions(inputs, await connectApi(inputs.settings.cluster, inputs.secrets.pki));
  }

  protected servicesOf = nodeServices;

  protected isNamedToLeave(name: string): boolean {
    return this.roster.settings.without.includes(slotOf(name));
  }

  protected async plan(patience: number): Promise<Plan> {
    const machines = await this.observeMachines(patience);
    const nodes = await until(`The API at ${this.api.url} did not answer`, patience, () => this.observeNodes());
    this.seen = { nodes, members: [] };
    return planFrom({ roster: this.roster, machines, nodes }, [...this.unreachable.keys()]);
  }
}

export function planFrom({ roster, machines, nodes }: Foreseen<MinionSettings>, unreachable: string[] = []): Plan {
  const { cluster, maxUnavailable } = roster.settings;
  return planMinions({ machines, nodes, maxUnavailable, unreachable, flannel: cluster.network.cni === "flannel" });
}
