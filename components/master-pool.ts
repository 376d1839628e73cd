import * as pulumi from "@pulumi/pulumi";
import { apiUrl } from "../model/addresses";
import type { ClusterSettings } from "../model/cluster";
import { networkRecord } from "../model/flannel";
import { dnsLabel, etcdKeys, slotsOf } from "../model/names";
import type { Release } from "../model/release";
import { declare, type Declared, type Lifted } from "../providers/dynamic/declare";
import { type ClusterArgs, type ClusterConfig, readConfig } from "./config";
import { clusterSettings, masterSettings } from "./master-settings";
import type { Network } from "./network";
import { declareRelease, declareRoster, declareSlots, describeSlots, type MachineInfo, type Slot } from "./pool-parts";

export type MasterPoolArgs = { network: Network } & NonNullable<ClusterArgs["masters"]> &
  Omit<ClusterArgs, "cloud" | "local" | "region" | "zones" | "network" | "masters" | "minions">;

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
    cluster: Lifted<ClusterSettings>;
    release: pulumi.Output<Release>;
    masters: Slot["machine"][];
    pool: Declared<"Masters">;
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
    const endpoint = network.fabric.createEndpoint(name, this);
    const rotation = config.rotation && { phase: config.rotation, endpoint };
    const pki = declare("Pki", name, { cluster: clusterName, rotation }, { parent: this });
    const processor = config.masters.architecture ?? cloud.defaults.architecture;
    const frame = { name, parent: this, network, pki, architecture: processor };
    const { release, releaseInputs } = declareRelease(frame, "master", config);
    const slotsFor = (role: "master" | "balancer", pool: ClusterConfig["balancers"]) => {
      const names = { label: `${name}-${role}`, pool: `${dnsLabel(clusterName, 40)}-${role}` };
      return declareSlots(frame, { ...pool, ...names, role, slots: slotsOf(pool.count), volumeSize: 0, endpoint });
    };
    const [masterSlots, balancerSlots] = [slotsFor("master", config.masters), slotsFor("balancer", config.balancers)];

    const cluster = clusterSettings(config, cloud, { id: pki.out.clusterId, name: clusterName, endpoint });
    const { settings, s3Secret } = masterSettings(config, cluster, release);
    const { inputs, intake } = declareRoster(frame, [...masterSlots, ...balancerSlots], settings);
    const poolInputs = { ...inputs, releaseInputs, secrets: { ...inputs.secrets, s3Secret } };
    const pool = declare("Masters", name, poolInputs, { parent: this, dependsOn: intake });
    this.base = { config, network, pki, cluster, release, pool, masters: masterSlots.map(({ machine }) => machine) };

    const { secrets } = inputs;
    const afterPool = { parent: this, dependsOn: pool };
    const records = { cluster: pki.out.clusterId, network: networkRecord(config.network) };
    for (const record of ["cluster", "network"] as const) {
      const entry = { key: etcdKeys[record], value: records[record], masters: this.base.masters, secrets };
      declare("EtcdOnce", `${name}-${record}`, entry, afterPool);
    }

    const names = masterSlots.map(({ machine }) => machine.name);
    const ready = declare("Readiness", name, { cluster, masters: names, runs: pool.out.runs, secrets }, afterPool);
    this.endpoint = endpoint.externalAddress.apply(apiUrl);
    const access = { name: clusterName, server: this.endpoint, secrets };
    this.kubeconfig = declare("Kubeconfig", name, access, { parent: this, dependsOn: ready }).secretOut;
    this.masters = describeSlots(masterSlots, pool);
    this.balancers = describeSlots(balancerSlots, pool);
    this.registerOutputs({ endpoint: this.endpoint });
  }
}
