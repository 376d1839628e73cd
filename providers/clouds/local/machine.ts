import { existsSync } from "node:fs";
import { prefixLength } from "../../../model/addresses";
import type { Provider } from "../../dynamic/provider";
import { gatewayOf, holds, machineFolder, onHost } from "./host";
import { launch } from "./launcher";
import { lease, release } from "./leases";

export interface Inputs {
  network: string;
  cidr: string;
  name: string;
  image: string;
  volumeSize: number;
  mtu: number;
  nameservers: string[];
  secrets: { userData: string };
}

async function bringUp({ network, cidr, name, image, volumeSize, mtu, nameservers, secrets }: Inputs) {
  const [address, gateway] = [lease(network, cidr, name), gatewayOf(cidr)];
  const link = {
    address: `${address}/${prefixLength(cidr)}`,
    // Derived from the address, so that no neighbour's cache is wrong when the address passes to a new machine.
    mac: ["02", "f1", ...address.split(".").map((octet) => Number(octet).toString(16).padStart(2, "0"))].join(":"),
    gateway,
    nameservers: nameservers.join(" ") || gateway,
    mtu,
  };
  const instance = await launch(machineFolder(network, name), { name, image, volumeSize, link, ...secrets });
  return { out: { address, instance, running: true } };
}

export const provider: Provider<Inputs, { address: string; instance: string; running: boolean }> = {
  diff: ({ out }, _news, changed) => (changed.includes("name") ? "replace" : out.running ? "keep" : "update"),
  create: bringUp,
  async read({ network, name, out }) {
    const folder = machineFolder(network, name);
    return existsSync(folder) ? { out: { ...out, running: await holds(["is_running", folder]) } } : undefined;
  },
  async delete({ network, name }) {
    await onHost(["delete_machine", machineFolder(network, name)]);
    release(network, name);
  },
};
