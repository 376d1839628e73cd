// Where the lab's OpenStack is. Its controller is a local machine, on a local network that is also its external one.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { machineFolder, networkFolder } from "../../providers/clouds/local/host";
import { logIn, type Session } from "../../providers/clouds/openstack/session";

export const network = "openstack";
export const cidr = "198.18.1.0/24";
export const controller = "openstack-controller";
/** The first that the local cloud leases. */
export const controllerAddress = "198.18.1.10";
export const authUrl = `http://${controllerAddress}:5000/v3`;
export const region = "RegionOne";
export const hypervisors = { hv1: "az1", hv2: "az2", hv3: "az3" };

export const siteFile = (name: string): string => join(networkFolder(network), name);

/** Only the controller and root can reach it. */
export const launcherSocket = join(machineFolder(network, controller), "seed", "launcher");

/** One for every account and database, made anew by each `up`. */
export const password = (): string => readFileSync(siteFile("password"), "utf8");

/** Each user has a project of the same name. */
export function logInAs(name: "admin" | "demo"): Promise<Session> {
  const domain = { id: "default" };
  const identity = { methods: ["password"], password: { user: { name, domain, password: password() } } };
  return logIn(authUrl, { identity, scope: { project: { name, domain } } });
}
