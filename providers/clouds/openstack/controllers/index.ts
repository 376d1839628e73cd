import { createHash } from "node:crypto";
import { parseAllDocuments } from "yaml";
import { filled } from "../../../../fragments/load";
import { base64 } from "../../../../model/kubeconfig";
import type { KubernetesObject } from "../../../../remote/kubernetes";
import { configFiles, configFolder } from "./cloud-config";
import { imagesFor } from "./images";
import type { ControllerRequest } from "./request";

export type { ControllerRequest };

type Values = Record<string, unknown>;

/** What sets one controller apart, in the terms of controller.yaml. */
interface Controller extends Values {
  name: string;
  containers: object[];
}

function documents<Document = KubernetesObject>(name: string, values: Values): Document[] {
  const quoted = Object.fromEntries(Object.entries(values).map(([key, value]) => [key, JSON.stringify(value)]));
  const text = filled(`manifests/openstack/${name}.yaml`, quoted);
  return Array.from(parseAllDocuments(text), (document) => document.toJS() as Document);
}

/** The kubelet would expand `$(NAME)` in an argument. */
const flag = (name: string, value: string | boolean) => `--${name}=${String(value).split("$").join("$$")}`;

const securityContext = {
  allowPrivilegeEscalation: false,
  readOnlyRootFilesystem: true,
  capabilities: { drop: ["ALL"] },
};

function cloudController({ clusterName, octavia }: ControllerRequest, shared: Values): Controller[] {
  // Routes are flannel's, so their controller is not among these.
  const loops = ["cloud-node", "cloud-node-lifecycle", ...(octavia ? ["service-lb"] : [])];
  const args = [
    flag("cluster-name", clusterName),
    flag("controllers", loops.map((loop) => `${loop}-controller`).join()),
  ];
  return documents<Controller & { rules: object[]; loadBalancerRules: object[] }>("cloud-controller", {
    ...shared,
    args,
  }).map((own) => ({ ...own, rules: [...own.rules, ...(octavia ? own.loadBalancerRules : [])] }));
}

function cinderController({ clusterName, ignoreVolumeZones }: ControllerRequest, shared: Values): Controller[] {
  // With `ignore-volume-az` alone, the plugin would still ask Cinder for a volume in the machine's zone.
  const args = [flag("cluster", clusterName), flag("with-topology", !ignoreVolumeZones)];
  return documents<Controller>("cinder-controller", { ...shared, args });
}

/** OpenStack's cloud controller manager and Cinder's CSI driver, in the order to apply them. */
export function controllerObjects(request: ControllerRequest): KubernetesObject[] {
  const files = Object.entries(configFiles(request));
  const data = Object.fromEntries(files.map(([name, content]) => [name, base64(content)]));
  const shared = {
    ...imagesFor(request.kubernetes, request.registry),
    securityContext,
    secret: "flotilla-openstack",
    configFolder,
    configFlag: flag("cloud-config", `${configFolder}/cloud.conf`),
    configDigest: createHash("sha256").update(JSON.stringify(data)).digest("hex"),
  };
  const controllers = [...cloudController(request, shared), ...cinderController(request, shared)];
  return [
    { apiVersion: "v1", kind: "Secret", metadata: { name: shared.secret, namespace: "kube-system" }, data },
    ...documents("cinder-storage", shared),
    ...controllers.flatMap((own) => documents("controller", { ...shared, ...own, role: `flotilla:${own.name}` })),
    ...documents("cinder-node", shared),
  ];
}

export const controllerDeployment = "openstack-cloud-controller-manager";
