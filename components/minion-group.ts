import * as pulumi from "@pulumi/pulumi";
import type { MinionGroupInput } from "../model/config/schema";
import { dnsLabel, slotsOf } from "../model/names";
import { declare } from "../providers/dynamic/declare";
import { readConfig } from "./config";
import type { MasterPool } from "./master-pool";
import { declareMachines, declareRelease, declareRoster, describeSlots, guarded, type MachineInfo } from "./pool-parts";

export type MinionGroupArgs = MinionGroupInput & {
  masterPool: MasterPool;
  /** The Nodes' `flotilla/pool` label. Unset: the component's name. */
  group?: string;
};

/** Minions that are alike. A group grows, shrinks, comes and goes without touching the masters. */
export class MinionGroup extends pulumi.ComponentResource {
  /** Known once every minion is a ready Node. */
  readonly minions: pulumi.Output<MachineInfo[]>;
  /** @internal */
  readonly done: pulumi.Output<string>;

  constructor(name: string, args: MinionGroupArgs, options?: pulumi.ComponentResourceOptions) {
    const { masterPool, group: groupName = dnsLabel(name, 30), ...own } = args;
    const { network, cloudCluster, pki, cluster, pool: masters, ...base } = masterPool.base;
    const config = readConfig({ ...base.config, minions: { [groupName]: own } });
    const group = config.minions[groupName.trim()];
    if (!group) throw new Error("the schema dropped the group");
    super("flotilla:index:MinionGroup", name, {}, options);

    const frame = {
      name,
      parent: this,
      cloudCluster,
      pki,
      architecture: group.architecture ?? network.cloud.defaults.architecture,
    };
    const { release, releaseInputs } = declareRelease(frame, "minion", config, base.release);
    const slots = declareMachines(frame, name, {
      ...group,
      role: "minion",
      group: groupName,
      prefix: config.name ? `${dnsLabel(config.name, 19)}-${groupName}` : name,
      slots: slotsOf(group.count, group.without),
    });
    const { labels, taints, maxUnavailable, without } = group;
    const { kubelet, "kube-proxy": kubeProxy } = config.extraArgs;
    const extraArgs = guarded({ kubelet, "kube-proxy": kubeProxy });
    const settings = { name: groupName, cluster, release, extraArgs, labels, taints, maxUnavailable, without };
    const { inputs, intake } = declareRoster(frame, slots, settings);
    // When the whole cluster goes, there is nothing to drain for, and no API is needed.
    const pool = declare(
      "Minions",
      name,
      { ...inputs, releaseInputs },
      { parent: this, dependsOn: [intake, masters], deletedWith: masters },
    );

    this.minions = describeSlots(slots, pool);
    this.done = pool.id;
    base.parts.push(this);
    this.registerOutputs({});
  }
}
