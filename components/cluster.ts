import * as pulumi from "@pulumi/pulumi";
import { declare } from "../providers/dynamic/declare";
import { type ClusterArgs, readConfig } from "./config";
import { MasterPool } from "./master-pool";
import { MinionGroup } from "./minion-group";
import { Network, splitPlace } from "./network";
import type { MachineInfo } from "./pool-parts";

/** A whole cluster: a `Network`, a `MasterPool`, and a `MinionGroup` for each key of `minions`. */
export class Cluster extends pulumi.ComponentResource {
  readonly network: Network;
  readonly masterPool: MasterPool;
  readonly minionGroups: Record<string, MinionGroup>;

  /** The administrator's kubeconfig, a secret. It is known once the cluster is usable. */
  readonly kubeconfig: pulumi.Output<string>;
  /** The API's URL, which never changes. */
  readonly endpoint: pulumi.Output<string>;
  readonly masters: pulumi.Output<MachineInfo[]>;
  readonly balancers: pulumi.Output<MachineInfo[]>;
  readonly minions: pulumi.Output<MachineInfo[]>;

  constructor(name: string, args: ClusterArgs = {}, options?: pulumi.ComponentResourceOptions) {
    const {
      place,
      rest: { network, masters, minions, ...shared },
    } = splitPlace(readConfig(args));
    super("flotilla:index:Cluster", name, {}, options);

    const inside = { parent: this };
    declare(
      "Groups",
      name,
      { cluster: shared.name ?? name, names: Object.keys(minions), implied: !args.minions },
      inside,
    );
    this.network = new Network(name, { name: shared.name, ...place, ...network }, inside);
    const masterPool = new MasterPool(name, { network: this.network, ...masters, ...shared }, inside);
    const groups = Object.entries(minions).map(
      ([group, settings]) =>
        [group, new MinionGroup(`${name}-${group}`, { masterPool, group, ...settings }, inside)] as const,
    );

    this.masterPool = masterPool;
    this.minionGroups = Object.fromEntries(groups);
    this.endpoint = masterPool.endpoint;
    this.masters = masterPool.masters;
    this.balancers = masterPool.balancers;
    this.minions = pulumi.all(groups.map(([, group]) => group.minions)).apply((lists) => lists.flat());
    // It depends on the minions without reading them, so that it stays known in a preview that changes them.
    const minionsDone = groups.map(([, group]) => group.done);
    this.kubeconfig = pulumi.all([masterPool.kubeconfig, ...minionsDone]).apply(([kubeconfig = ""]) => kubeconfig);
    this.registerOutputs({ endpoint: this.endpoint });
  }
}
