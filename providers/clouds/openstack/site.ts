import type { Input, Output, Resource } from "@pulumi/pulumi";
import type { ClusterSpec, NetworkSpec } from "../cloud";
import type { Lookups } from "./lookups";
import type { Session } from "./session";
import type { Project } from "./project";
import type { OpenStackConfig } from "./schema";
import type { Subnet } from "./subnet";

/** What the parts of one cluster are declared from. */
export interface Site {
  /** The name for its resources. */
  name: string;
  project: Project;
  lookups: Lookups;
  /** For what Flotilla asks the cloud itself. */
  session: Output<Session>;
  config: OpenStackConfig;
  network: NetworkSpec;
  cluster: ClusterSpec;
  subnet: Subnet;
}

export function floatingIp(
  { project, subnet }: Site,
  name: string,
  portId: Input<string>,
  parent: Resource,
  replaceOnChanges: string[] = [],
): Output<string> {
  const args = { ...project.tagged, pool: subnet.external?.name ?? "", portId };
  // The network may be renamed.
  const options = { dependsOn: subnet.routing, replaceOnChanges, ignoreChanges: ["pool"] };
  return new project.sdk.networking.FloatingIp(name, args, project.under(parent, options)).address;
}
