import { networkFolder, onHost } from "../../providers/clouds/local/host";
import { program } from "../../remote/shell";
import { atConsole, initOf } from "../power";
import { controller, network } from "./site";

export const serverPrefix = "openstack-";

/** Each server has a local network to itself, which is no more than the cable to its port. */
export const serverNetwork = (id: string): string => serverPrefix + id.slice(0, 8);

/** Joins a local network's bridge to a new interface of the controller. */
export async function wire(localNetwork: string, name: string): Promise<void> {
  const ip = ["inside", networkFolder(localNetwork), "ip", "link"] as const;
  await onHost([
    ...ip,
    "add",
    "wire",
    "master",
    "bridge0",
    "up",
    "type",
    "veth",
    "peer",
    "name",
    name,
    "netns",
    await initOf(controller),
  ]);
  await atConsole(controller, program("", [["ip", "link", "set", name, "up"]]));
}

export const wireExternalNetwork = (): Promise<void> => wire(network, "external");

/** Neutron's agent leaves it to Nova to put a server's port on the network's bridge. */
export async function plug(id: string, tap: string, bridge: string): Promise<void> {
  const folder = networkFolder(serverNetwork(id));
  await onHost(["mkdir", "-p", folder], ["create_bridge", folder]);
  await wire(serverNetwork(id), tap);
  const library = 'attach() { ip link add "$2" up type bridge 2>/dev/null || true; ip link set "$1" master "$2"; }';
  await atConsole(controller, program(library, [["attach", tap, bridge]]));
}
