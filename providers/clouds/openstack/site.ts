import type { Input, Output, Resource } from "@pulumi/pulumi";
import type { ClusterSpec, NetworkSpec } from "../cloud";
import type { Project } from "./project";
import type { OpenStackConfig } from "./schema";
import type { Subnet } from "./subnet";

/** What the parts of one cluster are declared from. */
export interface Site {
  /** The name for its resources. */
  name: string;
  project: Project;
  config: OpenStackConfig;
  network: NetworkSpec;
  cluster: ClusterSpec;
  subnet: Subnet;
}

/** A floating IP stays with its port for life, so an old machine can be reached until it goes. */
export function floatingIp(
  { project, subnet }: Site,
  name: string,
  portId: Input<string>,
  parent: Resource,
): Output<string> {
  const args = { ...project.tagged, pool: subnet.external?.name ?? "", portId };
  // The network may be renamed.
  const options = { dependsOn: subnet.routing, replaceOnChanges: ["portId"], ignoreChanges: ["pool"] };
  return new project.sdk.networking.FloatingIp(name, args, project.under(parent, options)).address;
}
