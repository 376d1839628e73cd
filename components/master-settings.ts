// Turns checked config into what the masters' pool is given.
import type { Input, Output } from "@pulumi/pulumi";
import type { ClusterSettings, Endpoint, MasterSettings } from "../model/cluster";
import { nodeLabels } from "../model/names";
import type { Release } from "../model/release";
import type { ControllersSpec } from "../providers/clouds/cloud";
import type { Lifted } from "../providers/dynamic/declare";
import type { ClusterConfig } from "./config";
import type { Network } from "./network";
import { guarded } from "./pool-parts";

export function clusterSettings(
  config: ClusterConfig,
  { cloud, fabric }: Network,
  identity: { id: Output<string>; name: string; endpoint: Output<Endpoint> },
): ControllersSpec["cluster"] {
  const kubeletConfig: Record<string, unknown> = config.kubeletConfig;
  return {
    ...identity,
    region: config.region ?? fabric.region,
    hasController: cloud.hasController ?? false,
    network: config.network,
    allowCgroupV1: config.allowCgroupV1,
    timeouts: config.timeouts,
    trustedCertificates: config.trustedCertificates,
    kubeletConfig: guarded(kubeletConfig),
    sshKeys: config.access.sshKeys,
  };
}

export function masterSettings(config: ClusterConfig, cluster: Lifted<ClusterSettings>, release: Output<Release>) {
  const { masters, backups, allowPrivileged } = config;
  const { s3 } = backups;
  const settings = {
    name: "master",
    cluster,
    release,
    extraArgs: guarded(config.extraArgs),
    labels: { [nodeLabels.master]: "" },
    taints: masters.schedulable ? [] : [{ key: nodeLabels.master, value: "", effect: "NoSchedule" as const }],
    ...config.api,
    bindings: config.access.bindings,
    backups: { ...backups, s3: s3 && { url: s3.url, region: s3.region, accessKeyId: s3.accessKeyId } },
    allowPrivileged: allowPrivileged === "auto" ? config.network.cni === "none" : allowPrivileged,
  } satisfies Lifted<MasterSettings>;
  return { settings, s3Secret: s3?.secretAccessKey as Input<string> | undefined };
}
