import { flannelConfig } from "../../model/flannel";
import type { Service } from "../../model/service";
import { fragment } from "../load";
import { overridesFor } from "./nspawn";
import { type Context, curl, Folder, programs, unit } from "./parts";

export function kubeProxy(context: Context): Service {
  const { machine } = context;
  const { cluster, extraArgs } = context.roster.settings;
  const folder = new Folder(context, "kube-proxy");
  const config = folder.yaml("config.yaml", {
    apiVersion: "kubeproxy.config.k8s.io/v1alpha1",
    kind: "KubeProxyConfiguration",
    clientConnection: { kubeconfig: folder.kubeconfig("system:kube-proxy") },
    hostnameOverride: machine.name,
    bindAddress: machine.address,
    healthzBindAddress: "0.0.0.0:10256",
    metricsBindAddress: "127.0.0.1:10249",
    clusterCIDR: cluster.network.podCidr,
    mode: "iptables",
    ...overridesFor(context.facts).kubeProxy,
  });
  return {
    name: "kube-proxy",
    files: [unit("kube-proxy", "/usr/local/bin/kube-proxy", { config, ...extraArgs["kube-proxy"] }), ...folder.files],
    certificates: folder.certificates,
    programs: programs(context, "kube-proxy"),
    probe: curl("http://127.0.0.1:10256/livez"),
  };
}

/** `started.sh` fills in the subnet and the MTU. */
const cniTemplate = {
  cniVersion: "1.0.0",
  name: "flannel",
  plugins: [
    {
      type: "bridge",
      bridge: "cni0",
      isDefaultGateway: true,
      hairpinMode: true,
      mtu: "@mtu@",
      // Leases are kept in /run, so that a reboot frees those of the pods it ended.
      ipam: { type: "host-local", dataDir: "/run/cni/networks", ranges: [[{ subnet: "@subnet@" }]] },
    },
    { type: "portmap", capabilities: { portMappings: true } },
    { type: "bandwidth", capabilities: { bandwidth: true } },
  ],
};

export function flannel(context: Context): Service {
  const { machine } = context;
  const folder = new Folder(context, "flannel");
  folder.file("cni.json", JSON.stringify(cniTemplate, null, 2));
  folder.file("started.sh", fragment("scripts/flannel-started.sh"));
  const flags = {
    "kube-subnet-mgr": true,
    // As its node, NodeRestriction lets it change no other Node. Its group lets it read them all.
    "kubeconfig-file": folder.kubeconfig(`system:node:${machine.name}`, "system:nodes", "flotilla:flannel"),
    "net-config-path": folder.file(
      "network.json",
      JSON.stringify(flannelConfig(context.roster.settings.cluster.network)),
    ),
    iface: machine.address,
    "ip-masq": true,
  };
  return {
    name: "flannel",
    files: [unit("flannel", "/usr/local/bin/flannel", flags, { node: machine.name }), ...folder.files],
    certificates: folder.certificates,
    programs: programs(context, "flannel"),
  };
}
