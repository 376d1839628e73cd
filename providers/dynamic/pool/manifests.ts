import { createHash } from "node:crypto";
import { manifests } from "../../../fragments/manifests";
import type { MasterSettings, Roster } from "../../../model/cluster";
import { type Kubernetes, type KubernetesObject, pathOf, unlessMissing } from "../../../remote/kubernetes";

const digestAnnotation = "flotilla/digest";

/** The objects that are missing from the cluster, or were applied in another form. */
export async function outdatedManifests(api: Kubernetes, roster: Roster<MasterSettings>): Promise<KubernetesObject[]> {
  const outdated = (manifests(roster) as KubernetesObject[]).map(async (object) => {
    const digest = createHash("sha256").update(JSON.stringify(object)).digest("hex").slice(0, 16);
    const live = await api.get<KubernetesObject>(pathOf(object)).catch(unlessMissing);
    if (live?.metadata.annotations?.[digestAnnotation] === digest) return [];
    return [{ ...object, metadata: { ...object.metadata, annotations: { [digestAnnotation]: digest } } }];
  });
  return (await Promise.all(outdated)).flat();
}
