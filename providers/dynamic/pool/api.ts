import { apiUrl } from "../../../model/addresses";
import type { ClusterSettings, Pki } from "../../../model/cluster";
import { Kubernetes } from "../../../remote/kubernetes";
import { clientIdentity } from "../certificates";
import { HostClient } from "./host-client";

/** The API at the cluster's endpoint. The group needs no binding, so this works before any exists. */
export async function connectApi({ endpoint }: Pick<ClusterSettings, "endpoint">, pki: Pki): Promise<Kubernetes> {
  const identity = await clientIdentity(pki, {
    authority: "kubernetes",
    commonName: "flotilla",
    groups: ["system:masters"],
  });
  const dial = endpoint.bastion && new HostClient(endpoint.bastion).dial;
  return new Kubernetes(apiUrl(endpoint.externalAddress), identity, dial);
}
