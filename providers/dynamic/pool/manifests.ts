import { manifests } from "../../../fragments/manifests";
import { accessLabel } from "../../../fragments/manifests/access";
import type { MasterSettings, Roster } from "../../../model/cluster";
import { digestOf } from "../../../model/service";
import { type Kubernetes, type KubernetesObject, pathOf, unlessMissing } from "../../../remote/kubernetes";

const digestAnnotation = "flotilla/digest";

async function liveBindings(api: Kubernetes): Promise<KubernetesObject[]> {
  const apiVersion = "rbac.authorization.k8s.io/v1";
  const lists = ["ClusterRoleBinding", "RoleBinding"].map(async (kind) => {
    const items = await api.list<KubernetesObject>(`/apis/${apiVersion}/${kind.toLowerCase()}s`, {
      labelSelector: accessLabel,
    });
    return items.map((item) => ({ ...item, apiVersion, kind }));
  });
  return (await Promise.all(lists)).flat();
}

/** What it takes for the cluster's own objects to be as wanted, in order. Empty when they are. */
export async function manifestWork(api: Kubernetes, roster: Roster<MasterSettings>): Promise<(() => Promise<void>)[]> {
  const wanted = manifests(roster) as KubernetesObject[];
  const applications = wanted.map(async (object) => {
    const digest = digestOf(object);
    const live = await api.get<KubernetesObject>(pathOf(object)).catch(unlessMissing);
    const stamped = { ...object, metadata: { ...object.metadata, annotations: { [digestAnnotation]: digest } } };
    return live?.metadata.annotations?.[digestAnnotation] === digest ? [] : [() => api.apply(stamped)];
  });
  const [bindings, ...outdated] = await Promise.all([liveBindings(api), ...applications]);
  const unwanted = bindings.map(pathOf).filter((path) => !wanted.some((object) => pathOf(object) === path));
  return [...outdated.flat(), ...unwanted.map((path) => () => api.delete(path))];
}
