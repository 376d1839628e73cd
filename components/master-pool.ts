import { setImmediate } from "node:timers/promises";
import * as pulumi from "@pulumi/pulumi";
import { apiUrl } from "../model/addresses";
import { networkRecord } from "../model/flannel";
import { dnsLabel, etcdKeys, slotsOf } from "../model/names";
import { registryOf, type Release } from "../model/release";
import type { CloudCluster, CloudMachine, ControllersSpec } from "../providers/clouds/cloud";
import { declare, type Declared } from "../providers/dynamic/declare";
import { type ClusterArgs, type ClusterConfig, readConfig } from "./config";
import { clusterSettings, masterSettings } from "./master-settings";
import type { Network, PlaceKey } from "./network";
import { declareMachines, declareRelease, declareRoster, describeSlots, type MachineInfo } from "./pool-parts";

export type MasterPoolArgs = { network: Network } & NonNullable<ClusterArgs["masters"]> &
  Omit<ClusterArgs, PlaceKey | "network" | "masters" | "minions">;

/** The masters and their balancers: a working cluster, to which minion groups can be added. */
export class MasterPool extends pulumi.ComponentResource {
  /** The administrator's kubeconfig, a secret. It is known once the API and DNS work. */
  readonly kubeconfig: pulumi.Output<string>;
  /** The API's URL, which never changes. */
  readonly endpoint: pulumi.Output<string>;
  readonly masters: pulumi.Output<MachineInfo[]>;
  readonly balancers: pulumi.Output<MachineInfo[]>;

  /** @internal What minion groups and keys in etcd build on. */
  readonly base: {
    config: ClusterConfig;
    network: Network;
    pki: Declared<"Pki">;
    cluster: ControllersSpec["cluster"];
    release: pulumi.Output<Release>;
    cloudCluster: CloudCluster;
    masters: CloudMachine["machine"][];
    pool: Declared<"Masters">;
    /** What `deletionProtection` covers. Minion groups add themselves. */
    parts: pulumi.Resource[];
  };

  constructor(name: string, args: MasterPoolArgs, options?: pulumi.ComponentResourceOptions) {
    const { network, count, flavor, image, architecture, schedulable, ...shared } = args;
    const config = readConfig({
      ...shared,
      ...network.config,
      masters: { count, flavor, image, architecture, schedulable },
      minions: {},
    });
    super("flotilla:index:MasterPool", name, {}, options);

    const { cloud } = network;
    const clusterName = dnsLabel(config.name ?? name, 63);
    const cloudCluster = network.fabric.createCluster(name, { ...config, title: clusterName }, this);
    const { endpoint } = cloudCluster;
    const rotation = config.rotation && { phase: config.rotation, endpoint };
    const pki = declare("Pki", name, { cluster: clusterName, rotation }, { parent: this });
    const processor = config.masters.architecture ?? cloud.defaults.architecture;
    const frame = { name, parent: this, cloudCluster, pki, architecture: processor };
    const { release, releaseInputs } = declareRelease(frame, "master", config);
    const slotsFor = (role: "master" | "balancer", pool: ClusterConfig["balancers"]) => {
      const prefix = `${dnsLabel(clusterName, 40)}-${role}`;
      return declareMachines(frame, `${name}-${role}`, {
        ...pool,
        prefix,
        role,
        slots: slotsOf(pool.count),
        volumeSize: 0,
      });
    };
    const [balancerSlots, masterSlots] = [slotsFor("balancer", config.balancers), slotsFor("master", config.masters)];

    const cluster = clusterSettings(config, network, { id: pki.out.clusterId, name: clusterName, endpoint });
    const { settings, s3Secret } = masterSettings(config, cluster, release);
    const { inputs, intake } = declareRoster(frame, [...masterSlots, ...balancerSlots], settings);
    const poolInputs = { ...inputs, releaseInputs, secrets: { ...inputs.secrets, s3Secret } };
    const pool = declare("Masters", name, poolInputs, { parent: this, dependsOn: intake });
    const [masters, parts] = [masterSlots.map(({ machine }) => machine), [network, this]];
    this.base = { config, network, cloudCluster, pki, cluster, release, pool, masters, parts };

    const { secrets } = inputs;
    const afterPool = { parent: this, dependsOn: pool };
    const records = { cluster: pki.out.clusterId, network: networkRecord(config.network) };
    for (const record of ["cluster", "network"] as const) {
      const entry = { key: etcdKeys[record], value: records[record], masters: this.base.masters, secrets };
      declare("EtcdOnce", `${name}-${record}`, entry, afterPool);
    }

    const names = masterSlots.map(({ machine }) => machine.name);
    const ready = declare("Readiness", name, { cluster, masters: names, runs: pool.out.runs, secrets }, afterPool);
    const [kubernetes, registry] = [release.versions.kubernetes, release.apply(registryOf)];
    const controllers =
      cloudCluster.createControllers?.({ cluster, pki: pki.secretOut, kubernetes, registry, masters: pool }, this) ??
      [];

    this.endpoint = endpoint.externalAddress.apply(apiUrl);
    const access = { name: clusterName, server: this.endpoint, secrets };
    this.kubeconfig = declare("Kubeconfig", name, access, {
      parent: this,
      dependsOn: [ready, ...controllers],
    }).secretOut;
    this.masters = describeSlots(masterSlots, pool);
    this.balancers = describeSlots(balancerSlots, pool);

    // Beside the pool and not in it, since a group may depend on the whole pool. It waits for the groups to be declared.
    const protect = config.deletionProtection ?? cloud.defaults.deletionProtection;
    declare(
      "Protection",
      `${name}-deletionProtection`,
      {},
      { parent: options?.parent, protect, dependsOn: setImmediate(parts) },
    );
    this.registerOutputs({ endpoint: this.endpoint });
  }
}
