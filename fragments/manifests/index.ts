import { parseAllDocuments } from "yaml";
import { dnsServiceAddress } from "../../model/addresses";
import { type MasterSettings, type Roster, withRole } from "../../model/cluster";
import { nodeLabels } from "../../model/names";
import { imageOf } from "../../model/release";
import { filled, fragment } from "../load";
import { accessManifests } from "./access";

/** DNS replicas never share a node, unless the cluster may be one machine for everything. */
function spread({ machines, settings }: Roster<MasterSettings>): object {
  const apart = (topologyKey: string) => ({ topologyKey, labelSelector: { matchLabels: { "k8s-app": "kube-dns" } } });
  const prefer = (topologyKey: string) => ({ weight: 100, podAffinityTerm: apart(topologyKey) });
  const alone = withRole(machines, "master").length === 1 && settings.taints.length === 0;
  return {
    requiredDuringSchedulingIgnoredDuringExecution: alone ? [] : [apart("kubernetes.io/hostname")],
    preferredDuringSchedulingIgnoredDuringExecution: [
      prefer(nodeLabels.zone),
      ...(alone ? [prefer("kubernetes.io/hostname")] : []),
    ],
  };
}

/** The objects that a cluster cannot live without, in the order to apply them. */
export function manifests(roster: Roster<MasterSettings>): unknown[] {
  const { cluster, release } = roster.settings;
  const dns = filled("manifests/coredns.yaml", {
    address: JSON.stringify(dnsServiceAddress(cluster.network.serviceCidr)),
    image: JSON.stringify(imageOf(release, "coredns")),
    spread: JSON.stringify(spread(roster)),
  });
  const own = [fragment("manifests/roles.yaml"), dns].flatMap((text) =>
    Array.from(parseAllDocuments(text), (document): unknown => document.toJS()),
  );
  return [...own, ...accessManifests(roster.settings)];
}
