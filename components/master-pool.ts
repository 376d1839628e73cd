import * as pulumi from "@pulumi/pulumi";
import { apiUrl } from "../model/addresses";
import type { ClusterSettings } from "../model/cluster";
import { networkRecord } from "../model/flannel";
import { dnsLabel, etcdKeys, nodeLabels, slotsOf } from "../model/names";
import type { Release } from "../model/release";
import { declare, type Declared, type Lifted } from "../providers/dynamic/declare";
import { type ClusterArgs, type ClusterConfig, readConfig } from "./config";
import type { Network } from "./network";
import {
  declareRelease,
  declareRoster,
  declareSlots,
  describeSlots,
  guarded,
  type MachineInfo,
  type Slot,
} from "./pool-parts";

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
    const { masters, balancers, backups } = config;
    const endpoint = network.fabric.createEndpoint(name, this);
    const rotation = config.rotation && { phase: config.rotation, endpoint };
    const pki = declare("Pki", name, { cluster: clusterName, rotation }, { parent: this });
    const frame = {
      name,
      parent: this,
      network,
      pki,
      architecture: masters.architecture ?? cloud.defaults.architecture,
    };
    const { release, releaseInputs } = declareRelease(frame, "master", config);
    const [masterSlots = [], balancerSlots = []] = [["master", masters] as const, ["balancer", balancers] as const].map(
      ([role, pool]) =>
        declareSlots(frame, {
          ...pool,
          role,
          label: `${name}-${role}`,
          pool: `${dnsLabel(clusterName, 40)}-${role}`,
          slots: slotsOf(pool.count),
          volumeSize: 0,
          endpoint,
        }),
    );

    const cluster = {
      id: pki.out.clusterId,
      name: clusterName,
      region: config.region ?? cloud.defaults.region,
      endpoint,
      overrides: cloud.overrides ?? {},
      network: config.network,
      allowCgroupV1: config.allowCgroupV1,
      timeouts: config.timeouts,
      kubeletConfig: guarded(config.kubeletConfig),
      sshKeys: config.access.sshKeys,
    };
    const { s3 } = backups;
    const { inputs, intake } = declareRoster(frame, [...masterSlots, ...balancerSlots], {
      name: "master",
      cluster,
      release,
      extraArgs: guarded(config.extraArgs),
      labels: { [nodeLabels.master]: "" },
      taints: masters.schedulable ? [] : [{ key: nodeLabels.master, value: "", effect: "NoSchedule" as const }],
      ...config.api,
      bindings: config.access.bindings,
      backups: { ...backups, s3: s3 && { url: s3.url, region: s3.region, accessKeyId: s3.accessKeyId } },
      allowPrivileged: config.allowPrivileged === "auto" ? config.network.cni === "none" : config.allowPrivileged,
    });
    const withS3 = { ...inputs.secrets, s3Secret: s3?.secretAccessKey as pulumi.Input<string> | undefined };
    const pool = declare(
      "Masters",
      name,
      { ...inputs, releaseInputs, secrets: withS3 },
      { parent: this, dependsOn: intake },
    );
    this.base = { config, network, pki, cluster, release, pool, masters: masterSlots.map(({ machine }) => machine) };

    const { secrets } = inputs;
    const afterPool = { parent: this, dependsOn: pool };
    const records = {
      cluster: pki.out.clusterId,
      network: networkRecord(config.network),
    };
    for (const record of ["cluster", "network"] as const) {
      const entry = { key: etcdKeys[record], value: records[record], masters: this.base.masters, secrets };
      declare("EtcdOnce", `${name}-${record}`, entry, afterPool);
    }

    const names = masterSlots.map(({ machine }) => machine.name);
    const ready = declare("Readiness", name, { cluster, masters: names, runs: pool.out.runs, secrets }, afterPool);
    this.endpoint = endpoint.externalAddress.apply(apiUrl);
    const access = { name: cluster.name, server: this.endpoint, secrets };
    this.kubeconfig = declare("Kubeconfig", name, access, { parent: this, dependsOn: ready }).secretOut;
    this.masters = describeSlots(masterSlots, pool);
    this.balancers = describeSlots(balancerSlots, pool);
    this.registerOutputs({ endpoint: this.endpoint });
  }
}
