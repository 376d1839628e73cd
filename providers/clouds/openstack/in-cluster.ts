// Declares the cloud controller and Cinder CSI, and what cleans up after them.
import * as pulumi from "@pulumi/pulumi";
import { declare } from "../../dynamic/declare";
import type { ControllersSpec } from "../cloud";
import { controllerDeployment, controllerObjects } from "./controllers";
import type { Site } from "./site";

export function declareControllers(site: Site, spec: ControllersSpec, parent: pulumi.Resource): pulumi.Resource[] {
  const { name, project, config, subnet, network } = site;
  const {
    cluster: { id, name: title, endpoint, timeouts },
    pki,
    masters,
  } = spec;
  const clusterName = pulumi.output(id).apply((own) => `flotilla-${own.slice(0, 13)}`);
  const { services } = project.scope.session;
  const account = config.controllers && {
    applicationCredentialId: config.controllers.applicationCredentialId,
    applicationCredentialSecret: pulumi
      .output(config.controllers.applicationCredentialSecret as pulumi.Input<string>)
      .apply((secret) => secret.trim()),
    authUrl: services.apply(({ identity = "" }) => identity),
    region: project.scope.region,
    certificateAuthority: site.cluster.trustedCertificates,
  };
  const sweep = declare(
    "OpenStackSweep",
    name,
    { clusterName, endpoint, secrets: { pki, account } },
    { parent, dependsOn: masters },
  );
  if (!account) return [sweep];

  const request = pulumi.output({
    ...account,
    clusterName,
    kubernetes: spec.kubernetes,
    registry: spec.registry,
    subnetId: subnet.id,
    externalNetworkId: subnet.external?.id,
    octavia: services.apply((all) => "load-balancer" in all),
    ignoreVolumeZones: project
      .volumeZones()
      .apply((all) => network.zones.length === 0 || network.zones.some((zone) => !all.includes(zone))),
  });
  const inputs = {
    cluster: { name: title, endpoint, timeouts },
    deployment: controllerDeployment,
    secrets: { pki, objects: request.apply(controllerObjects) },
  };
  return [sweep, declare("Controllers", name, inputs, { parent, dependsOn: sweep, deletedWith: masters })];
}
