import { gte } from "semver";
import { apiServiceAddress, apiUrl, etcdClientUrl, ports } from "../../model/addresses";
import type { MasterSettings } from "../../model/cluster";
import { clusterDomain } from "../../model/names";
import type { Service } from "../../model/service";
import { fragment } from "../load";
import { type Context, curl, type Flags, Folder, programs, unit } from "./parts";

type MasterContext = Context<MasterSettings>;
type Name = "kube-apiserver" | "kube-controller-manager" | "kube-scheduler";

const frontProxyName = "front-proxy-client";

/** A control-plane program: it runs as its own user, and serves TLS under `names`. */
function component(
  context: MasterContext,
  name: Name,
  serving: { names: string[]; health: string },
  own: (folder: Folder) => Flags,
): Service {
  const folder = new Folder(context, name);
  const { crt, key } = folder.certificate("server", {
    authority: "kubernetes",
    commonName: name,
    names: serving.names,
    client: false,
  });
  const flags = {
    "tls-cert-file": crt,
    "tls-private-key-file": key,
    "tls-min-version": "VersionTLS12",
    "client-ca-file": folder.authority("kubernetes"),
    "requestheader-client-ca-file": folder.authority("frontProxy"),
    "requestheader-allowed-names": frontProxyName,
    "requestheader-username-headers": "X-Remote-User",
    "requestheader-group-headers": "X-Remote-Group",
    "requestheader-extra-headers-prefix": "X-Remote-Extra-",
    profiling: false,
    ...own(folder),
    ...context.roster.settings.extraArgs[name],
  };
  return {
    name,
    user: name,
    files: [unit(name, `/usr/local/bin/${name}`, flags), ...folder.files],
    certificates: folder.certificates,
    programs: programs(context, name),
    probe: curl(serving.health, "--cacert", folder.authority("kubernetes")),
  };
}

function authentication({ roster }: MasterContext): object {
  return {
    apiVersion: `apiserver.config.k8s.io/${gte(roster.settings.release.versions.kubernetes, "1.34.0") ? "v1" : "v1beta1"}`,
    kind: "AuthenticationConfiguration",
    // Balancers check health without credentials. Nothing else is open to them.
    anonymous: { enabled: true, conditions: ["/healthz", "/livez", "/readyz"].map((path) => ({ path })) },
  };
}

function encryption({ pki }: MasterContext): object {
  return {
    apiVersion: "apiserver.config.k8s.io/v1",
    kind: "EncryptionConfiguration",
    resources: [
      { resources: ["secrets"], providers: [{ secretbox: { keys: [{ name: "key1", secret: pki.encryptionKey }] } }] },
    ],
  };
}

export function apiServer(context: MasterContext): Service {
  const { machine, pki } = context;
  const { cluster, extraNames, allowPrivileged } = context.roster.settings;
  const inCluster = `kubernetes.default.svc.${clusterDomain}`;
  const names = [
    ...[
      "kubernetes",
      "kubernetes.default",
      "kubernetes.default.svc",
      inCluster,
      apiServiceAddress(cluster.network.serviceCidr),
    ],
    ...[cluster.endpoint.address, cluster.endpoint.externalAddress, machine.name, machine.address, ...extraNames],
  ];
  return component(
    context,
    "kube-apiserver",
    { names: [...new Set(names)], health: `${apiUrl(machine.address)}/readyz` },
    (folder) => {
      const etcd = folder.certificate("etcd-client", { authority: "etcd", commonName: "kube-apiserver", client: true });
      const kubelet = folder.certificate("kubelet-client", {
        authority: "kubernetes",
        commonName: "flotilla:kube-apiserver",
        client: true,
      });
      const proxy = folder.certificate(frontProxyName, {
        authority: "frontProxy",
        commonName: frontProxyName,
        client: true,
      });
      return {
        // Its own address alone, which leaves the same port on the cluster's address to HAProxy.
        "bind-address": machine.address,
        "advertise-address": machine.address,
        "secure-port": ports.api,
        // Its own etcd alone, so that a change of membership restarts no API server.
        "etcd-servers": etcdClientUrl("127.0.0.1"),
        "etcd-cafile": folder.authority("etcd"),
        "etcd-certfile": etcd.crt,
        "etcd-keyfile": etcd.key,
        "authentication-config": folder.yaml("authentication.yaml", authentication(context)),
        "authorization-mode": "Node,RBAC",
        "enable-admission-plugins": "NodeRestriction",
        "allow-privileged": allowPrivileged,
        "service-cluster-ip-range": cluster.network.serviceCidr,
        "service-account-issuer": `https://${inCluster}`,
        "service-account-key-file": folder.file("service-account.pub", pki.serviceAccount.publicKey),
        "service-account-signing-key-file": folder.file("service-account.key", pki.serviceAccount.privateKey, {
          secret: true,
        }),
        "kubelet-certificate-authority": folder.authority("kubernetes"),
        "kubelet-client-certificate": kubelet.crt,
        "kubelet-client-key": kubelet.key,
        "kubelet-preferred-address-types": "InternalIP",
        "proxy-client-cert-file": proxy.crt,
        "proxy-client-key-file": proxy.key,
        "encryption-provider-config": folder.yaml("encryption.yaml", encryption(context), { secret: true }),
        "audit-policy-file": folder.file("audit-policy.yaml", fragment("config/audit-policy.yaml")),
        "audit-log-path": "/var/log/kube-apiserver/audit.log",
        "audit-log-maxsize": 100,
        "audit-log-maxbackup": 10,
        "audit-log-maxage": 30,
        // Long enough for HAProxy to notice, and send new connections elsewhere.
        "shutdown-delay-duration": "2s",
        "shutdown-watch-termination-grace-period": "1s",
      };
    },
  );
}

function controller(context: MasterContext, name: Name, port: number, own: (folder: Folder) => Flags): Service {
  return component(context, name, { names: ["127.0.0.1"], health: `https://127.0.0.1:${port}/healthz` }, (folder) => {
    const kubeconfig = folder.kubeconfig(`system:${name}`);
    return {
      "bind-address": "127.0.0.1",
      kubeconfig,
      "authentication-kubeconfig": kubeconfig,
      "authorization-kubeconfig": kubeconfig,
      // The flags already say whom to trust.
      "authentication-skip-lookup": true,
      ...own(folder),
    };
  });
}

export function controllerManager(context: MasterContext): Service {
  const { pki } = context;
  const { name, network } = context.roster.settings.cluster;
  return controller(context, "kube-controller-manager", 10257, (folder) => ({
    "cluster-name": name,
    "allocate-node-cidrs": true,
    "cluster-cidr": network.podCidr,
    "node-cidr-mask-size": network.podSubnetLength,
    "service-cluster-ip-range": network.serviceCidr,
    "root-ca-file": folder.authority("kubernetes"),
    "cluster-signing-cert-file": folder.authority("kubernetes"),
    "cluster-signing-key-file": folder.file("kubernetes-ca.key", pki.authorities.kubernetes.privateKey, {
      secret: true,
    }),
    "service-account-private-key-file": folder.file("service-account.key", pki.serviceAccount.privateKey, {
      secret: true,
    }),
    "use-service-account-credentials": true,
    "terminated-pod-gc-threshold": 1000,
    "flex-volume-plugin-dir": "/var/lib/kube-controller-manager/volume-plugins",
    "kube-api-qps": 100,
    "kube-api-burst": 200,
  }));
}

export const scheduler = (context: MasterContext): Service => controller(context, "kube-scheduler", 10259, () => ({}));
