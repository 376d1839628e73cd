// How to ask a cloud about a machine that does not answer.
import type { BootReport } from "../../model/boot";
import type { Session } from "./openstack/session";

export interface Witness {
  openstack: Session;
}

export async function ask({ openstack }: Witness, id: string): Promise<BootReport> {
  return (await import("./openstack/servers.js")).bootReport(openstack, id);
}
