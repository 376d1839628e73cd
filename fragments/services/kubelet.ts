import { dnsServiceAddress } from "../../model/addresses";
import type { Facts } from "../../model/facts";
import { clusterDomain, nodeLabels } from "../../model/names";
import { nodeSettingsOf } from "../../model/node";
import type { Service } from "../../model/service";
import { overridesFor } from "./nspawn";
import { type Context, curl, Folder, programs, unit } from "./parts";

const header = { apiVersion: "kubelet.config.k8s.io/v1beta1", kind: "KubeletConfiguration" };

/** Keeps pods from starving the kubelet, the runtime and the system. The share falls as machines grow. */
export function reservations({ cpus, memoryMiB }: Pick<Facts, "cpus" | "memoryMiB">) {
  // In whole GiB, since the kernel's own use, and so the figure, moves a little from one kernel to the next.
  const gibibytes = Math.round(memoryMiB / 1024);
  return {
    kubeReserved: { cpu: `${50 + 10 * Math.min(cpus, 32)}m`, memory: `${192 + 32 * Math.min(gibibytes, 64)}Mi` },
    systemReserved: { cpu: "50m", memory: "128Mi" },
  };
}

/** A kubelet may not give itself most labels under Kubernetes' own prefixes. The pool sets those. */
function mayRegister(label: string): boolean {
  return label === nodeLabels.region || label === nodeLabels.zone || !/(^|\.)(kubernetes|k8s)\.io\//.test(label);
}

export function kubelet(context: Context): Service {
  const { machine, facts, roster } = context;
  const { cluster, extraArgs } = roster.settings;
  const folder = new Folder(context, "kubelet");
  const { crt, key } = folder.certificate("server", {
    authority: "kubernetes",
    commonName: machine.name,
    names: [machine.name, machine.address],
    client: false,
  });
  const config = {
    ...header,
    address: machine.address,
    readOnlyPort: 0,
    authentication: {
      anonymous: { enabled: false },
      webhook: { enabled: true },
      x509: { clientCAFile: folder.authority("kubernetes") },
    },
    authorization: { mode: "Webhook" },
    tlsCertFile: crt,
    tlsPrivateKeyFile: key,
    tlsMinVersion: "VersionTLS12",
    cgroupDriver: "systemd",
    containerRuntimeEndpoint: "unix:///run/containerd/containerd.sock",
    clusterDomain,
    clusterDNS: [dnsServiceAddress(cluster.network.serviceCidr)],
    resolvConf: facts.resolvConf,
    serializeImagePulls: false,
    maxParallelImagePulls: 3,
    // A subnet also holds the network, gateway and broadcast addresses.
    maxPods: Math.min(110, 2 ** (32 - cluster.network.podSubnetLength) - 3),
    ...reservations(facts),
    ...(cluster.allowCgroupV1 && { failCgroupV1: false }),
    ...overridesFor(context.facts).kubelet,
    ...cluster.kubeletConfig,
  };

  const { labels, taints } = nodeSettingsOf(machine, roster);
  const ownLabels = Object.entries(labels).flatMap(([label, value]) =>
    mayRegister(label) ? [`${label}=${value}`] : [],
  );
  folder.file("registration.env", `NODE_LABELS=${ownLabels.sort().join(",")}\n`, { passive: true });
  folder.yaml("conf.d/taints.conf", { ...header, registerWithTaints: taints }, { passive: true });

  const flags = {
    config: folder.yaml("config.yaml", config, { secret: true }),
    "config-dir": folder.path("conf.d"),
    kubeconfig: folder.kubeconfig(`system:node:${machine.name}`, "system:nodes"),
    "hostname-override": machine.name,
    "node-ip": machine.address,
    ...(cluster.hasController && { "cloud-provider": "external" }),
    ...extraArgs.kubelet,
  };
  return {
    name: "kubelet",
    files: [unit("kubelet", "/usr/local/bin/kubelet", flags), ...folder.files],
    certificates: folder.certificates,
    programs: programs(context, "kubelet"),
    probe: curl("http://127.0.0.1:10248/healthz"),
  };
}
