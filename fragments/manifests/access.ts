import type { MasterSettings } from "../../model/cluster";

const apiGroup = "rbac.authorization.k8s.io";

/** Marks the bindings that come from `access.bindings`, so that one which leaves it can be found and removed. */
export const accessLabel = "flotilla/access";

/** One binding for each role and namespace, after the namespaces that they need. */
export function accessManifests({ bindings }: MasterSettings): object[] {
  const namespaces = new Set(bindings.flatMap(({ namespace }) => namespace ?? []));
  const distinct = new Map(bindings.map((binding) => [`${binding.namespace}/${binding.role}`, binding]));
  const bindingOf = ({ role, namespace }: (typeof bindings)[number]) => ({
    apiVersion: `${apiGroup}/v1`,
    kind: namespace ? "RoleBinding" : "ClusterRoleBinding",
    metadata: { name: `flotilla:access:${role}`, namespace, labels: { [accessLabel]: "" } },
    roleRef: { apiGroup, kind: "ClusterRole", name: role },
    subjects: bindings
      .filter((other) => other.role === role && other.namespace === namespace)
      .flatMap(({ users, groups }) => [
        ...users.map((name) => ({ apiGroup, kind: "User", name })),
        ...groups.map((name) => ({ apiGroup, kind: "Group", name })),
      ]),
  });
  return [
    ...Array.from(namespaces, (name) => ({ apiVersion: "v1", kind: "Namespace", metadata: { name } })),
    ...Array.from(distinct.values(), bindingOf),
  ];
}
