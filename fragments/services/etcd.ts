import { etcdClientUrl, etcdPeerUrl } from "../../model/addresses";
import type { Service } from "../../model/service";
import { fragment } from "../load";
import { type Context, curl, Folder, programs, unit } from "./parts";

/** Names no other member, so that a change of membership restarts none. */
export function etcd(context: Context): Service {
  const { name, address } = context.machine;
  const { cluster, extraArgs, release } = context.roster.settings;
  const folder = new Folder(context, "etcd");
  const authority = folder.authority("etcd");
  const { crt, key } = folder.certificate("member", {
    authority: "etcd",
    commonName: name,
    names: [name, address, "127.0.0.1"],
    client: true,
  });
  folder.file("etcdctl.sh", fragment("scripts/etcdctl.sh"), { passive: true });
  const flags = {
    name,
    "data-dir": "/var/lib/etcd",
    "initial-cluster-token": cluster.id,
    "listen-client-urls": `${etcdClientUrl(address)},${etcdClientUrl("127.0.0.1")}`,
    "advertise-client-urls": etcdClientUrl(address),
    "listen-peer-urls": etcdPeerUrl(address),
    "initial-advertise-peer-urls": etcdPeerUrl(address),
    "cert-file": crt,
    "key-file": key,
    "trusted-ca-file": authority,
    "client-cert-auth": true,
    "peer-cert-file": crt,
    "peer-key-file": key,
    "peer-trusted-ca-file": authority,
    "peer-client-cert-auth": true,
    "watch-progress-notify-interval": "5s",
    ...extraArgs.etcd,
  };
  return {
    name: "etcd",
    user: "etcd",
    version: release.versions.etcd,
    files: [unit("etcd", "/usr/local/bin/etcd", flags), ...folder.files],
    certificates: folder.certificates,
    programs: programs(context, "etcd"),
    probe: curl(`${etcdClientUrl("127.0.0.1")}/livez`, "--cacert", authority, "--cert", crt, "--key", key),
  };
}
