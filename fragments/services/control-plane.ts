import type { MasterSettings } from "../../model/cluster";
import type { Service } from "../../model/service";
import { type Context, curl, type Flags, Folder, programs, unit } from "./parts";

export type MasterContext = Context<MasterSettings>;
type Name = "kube-apiserver" | "kube-controller-manager" | "kube-scheduler";

export const frontProxyName = "front-proxy-client";

/** A control-plane program: it runs as its own user, and serves TLS under `names`. */
export function component(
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
    version: context.roster.settings.release.versions.kubernetes,
    files: [unit(name, `/usr/local/bin/${name}`, flags), ...folder.files],
    certificates: folder.certificates,
    programs: programs(context, name),
    probe: curl(serving.health, "--cacert", folder.authority("kubernetes")),
  };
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
    "cluster-signing-cert-file": folder.file("signer.crt", pki.authorities.kubernetes.certificate),
    "cluster-signing-key-file": folder.file("signer.key", pki.authorities.kubernetes.privateKey, {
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
