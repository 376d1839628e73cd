import { createHash } from "node:crypto";
import { gte } from "semver";
import { apiServiceAddress, apiUrl, etcdClientUrl, ports } from "../../model/addresses";
import type { MasterSettings } from "../../model/cluster";
import { clusterDomain } from "../../model/names";
import { tokenKeys } from "../../model/rotation";
import type { Service } from "../../model/service";
import { fragment } from "../load";
import { component, frontProxyName, type MasterContext } from "./control-plane";

/** The prefix keeps an issuer from naming anyone `system:`. */
function tokenIssuer(oidc: NonNullable<MasterSettings["oidc"]>): object {
  return {
    issuer: { url: oidc.issuerUrl, audiences: [oidc.clientId], certificateAuthority: oidc.certificateAuthority },
    claimMappings: {
      username: { claim: oidc.usernameClaim, prefix: "oidc:" },
      groups: { claim: oidc.groupsClaim, prefix: "oidc:" },
    },
  };
}

function authentication({ roster }: MasterContext): object {
  const { oidc } = roster.settings;
  return {
    jwt: oidc ? [tokenIssuer(oidc)] : [],
    apiVersion: `apiserver.config.k8s.io/${gte(roster.settings.release.versions.kubernetes, "1.34.0") ? "v1" : "v1beta1"}`,
    kind: "AuthenticationConfiguration",
    // Balancers check health without credentials. Nothing else is open to them.
    anonymous: { enabled: true, conditions: ["/healthz", "/livez", "/readyz"].map((path) => ({ path })) },
  };
}

function encryption({ pki }: MasterContext): object {
  // Each stored Secret names its key.
  const keys = pki.encryptionKeys.map((secret) => ({
    name: createHash("sha256").update(secret).digest("hex").slice(0, 12),
    secret,
  }));
  return {
    apiVersion: "apiserver.config.k8s.io/v1",
    kind: "EncryptionConfiguration",
    resources: [{ resources: ["secrets"], providers: [{ secretbox: { keys } }] }],
  };
}

export function apiServer(context: MasterContext): Service {
  const { machine, pki } = context;
  const { cluster, extraNames, allowPrivileged } = context.roster.settings;
  const inCluster = `kubernetes.default.svc.${clusterDomain}`;
  const names = [
    ...["kubernetes", "kubernetes.default", "kubernetes.default.svc", inCluster],
    apiServiceAddress(cluster.network.serviceCidr),
    ...[cluster.endpoint.address, cluster.endpoint.externalAddress, machine.name, machine.address, ...extraNames],
  ];
  const serving = { names: [...new Set(names)], health: `${apiUrl(machine.address)}/readyz` };
  return component(context, "kube-apiserver", serving, (folder) => {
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
      "service-account-key-file": folder.file("service-account.pub", tokenKeys(pki)),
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
  });
}
