import { nspawn } from "../../fragments/services/nspawn";
import { stringify } from "yaml";
import { ports } from "../../model/addresses";
import type { Machine, PoolSettings } from "../../model/cluster";
import { tags } from "./images";

export interface Secrets {
  token: string;
  certificateKey: string;
}

const apiVersion = "kubeadm.k8s.io/v1beta4";
const documents = (...objects: object[]) => objects.map((object) => stringify(object)).join("---\n");

// Pre-flight cannot read the host's kernel configuration from inside a machine.
const nodeRegistration = { ignorePreflightErrors: ["SystemVerification"] };
const endpointOf = ({ cluster }: PoolSettings) => `${cluster.endpoint.address}:${ports.api}`;

export function initConfig(settings: PoolSettings, { token, certificateKey }: Secrets): string {
  const { cluster, release } = settings;
  return documents(
    { apiVersion, kind: "InitConfiguration", bootstrapTokens: [{ token }], certificateKey, nodeRegistration },
    {
      apiVersion,
      kind: "ClusterConfiguration",
      kubernetesVersion: `v${release.versions.kubernetes}`,
      imageRepository: new URL(release.registries[0] ?? "").host,
      // As Flotilla's, and quicker to make than the default RSA.
      encryptionAlgorithm: "ECDSA-P256",
      controlPlaneEndpoint: endpointOf(settings),
      networking: { podSubnet: cluster.network.podCidr, serviceSubnet: cluster.network.serviceCidr },
      etcd: { local: { imageTag: tags.etcd } },
      dns: { imageTag: tags.coredns },
    },
    {
      apiVersion: "kubelet.config.k8s.io/v1beta1",
      kind: "KubeletConfiguration",
      resolvConf: "/run/systemd/resolve/resolv.conf",
      ...nspawn.kubelet,
    },
    { apiVersion: "kubeproxy.config.k8s.io/v1alpha1", kind: "KubeProxyConfiguration", ...nspawn.kubeProxy },
  );
}

export function joinConfig(settings: PoolSettings, { token, certificateKey }: Secrets, { role }: Machine): string {
  return documents({
    apiVersion,
    kind: "JoinConfiguration",
    discovery: { bootstrapToken: { token, apiServerEndpoint: endpointOf(settings), unsafeSkipCAVerification: true } },
    nodeRegistration,
    ...(role === "master" && { controlPlane: { certificateKey } }),
  });
}

export const kubeletUnit = `[Service]
EnvironmentFile=-/var/lib/kubelet/kubeadm-flags.env
ExecStart=/usr/local/bin/kubelet --bootstrap-kubeconfig=/etc/kubernetes/bootstrap-kubelet.conf \\
  --kubeconfig=/etc/kubernetes/kubelet.conf --config=/var/lib/kubelet/config.yaml $KUBELET_KUBEADM_ARGS
Restart=always
RestartSec=1
`;

export function haproxyConfig(masters: Machine[]): string {
  const servers = masters.map(
    ({ name, address }) => `  server ${name} ${address}:${ports.api} check inter 1s downinter 250ms rise 1\n`,
  );
  const timeouts = "  timeout connect 1s\n  timeout client 1h\n  timeout server 1h\n";
  return `global\n  maxconn 8000\nlisten api\n  mode tcp\n  bind :${ports.api}\n  option redispatch 1\n${timeouts}${servers.join("")}`;
}

/** flannel runs as a unit on both sides. Here it borrows the kubelet's credentials. */
export const flannelAccess = {
  apiVersion: "rbac.authorization.k8s.io/v1",
  kind: "ClusterRoleBinding",
  metadata: { name: "flannel" },
  roleRef: { apiGroup: "rbac.authorization.k8s.io", kind: "ClusterRole", name: "system:node-proxier" },
  subjects: [{ apiGroup: "rbac.authorization.k8s.io", kind: "Group", name: "system:nodes" }],
};
