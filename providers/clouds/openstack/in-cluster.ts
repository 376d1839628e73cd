// Declares the cloud controller and Cinder CSI, and what cleans up after them.
import * as pulumi from "@pulumi/pulumi";
import { declare } from "../../dynamic/declare";
import type { ControllersSpec } from "../cloud";
import { controllerDeployment, controllerObjects } from "./controllers";
import type { Site } from "./site";

const trimmed = (text: unknown) => pulumi.output(text as pulumi.Input<string>).apply((own) => own.trim());

export function declareControllers(site: Site, spec: ControllersSpec, parent: pulumi.Resource): pulumi.Resource[] {
  const { name, project, lookups, session, config, subnet, network } = site;
  const { cluster, pki, masters, kubernetes, registry } = spec;
  const { endpoint, timeouts } = cluster;
  // Not the cluster's id, which a copy restored into another stack has too.
  const clusterName = pulumi.interpolate`flotilla-${network.id}-${name.replace(/\W/g, "-")}`;
  const { applicationCredentialId = "", applicationCredentialSecret: secret = "" } = config.controllers ?? {};
  const enabled = config.controllers !== undefined;
  const account = {
    applicationCredentialId: trimmed(applicationCredentialId),
    applicationCredentialSecret: trimmed(secret),
    authUrl: session.services.apply(({ identity = "" }) => identity),
    region: project.scope.region,
    certificateAuthority: session.ca,
  };
  const sweeping = { clusterName, endpoint, secrets: { pki, account: enabled ? account : undefined } };
  const sweep = declare("OpenStackSweep", name, sweeping, { parent, dependsOn: masters });

  const request = {
    ...{ ...account, clusterName, kubernetes, registry, subnetId: subnet.id, externalNetworkId: subnet.external?.id },
    octavia: session.services.apply((all) => "load-balancer" in all),
    ignoreVolumeZones:
      enabled &&
      lookups
        .volumeZones()
        .apply((all) => network.zones.length === 0 || network.zones.some((zone) => !all.includes(zone))),
  };
  const secrets = { pki, objects: pulumi.output(request).apply(controllerObjects) };
  const inputs = {
    cluster: { name: cluster.name, endpoint, timeouts },
    enabled,
    runs: masters.out.runs,
    deployment: controllerDeployment,
    secrets,
  };
  return [declare("Controllers", name, inputs, { parent, dependsOn: sweep })];
}
