import { randomBytes } from "node:crypto";
import { existsSync } from "node:fs";
import { mkdir, open, readFile, rename, rm, symlink, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { filled, fragment } from "../../../fragments/load";
import { prefixLength } from "../../../model/addresses";
import type { Provider } from "../../dynamic/provider";
import { gatewayOf, holds, machineFolder, onHost } from "./host";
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

/** A machine has its own copy of every script, so that it outlives the package that made it. */
async function layOut(folder: string, address: string, inputs: Inputs): Promise<void> {
  const { name, cidr, image, volumeSize, mtu, nameservers, secrets } = inputs;
  const instance = `${name}-${randomBytes(4).toString("hex")}`;
  const files = {
    "supervise.sh": fragment("local/supervise.sh"),
    "power.sh": fragment("local/power.sh"),
    instance,
    "seed/init.sh": fragment("local/init.sh"),
    "seed/cloud.cfg": fragment("local/cloud.cfg"),
    "seed/user-data": secrets.userData,
    "seed/meta-data": JSON.stringify({ "instance-id": instance, "local-hostname": name }),
    "seed/host0.network": filled("local/host0.network", {
      address: `${address}/${prefixLength(cidr)}`,
      // Derived from the address, so that no neighbour's cache is wrong when the address passes to a new machine.
      mac: ["02", "f1", ...address.split(".").map((octet) => Number(octet).toString(16).padStart(2, "0"))].join(":"),
      gateway: gatewayOf(cidr),
      nameservers: nameservers.join(" ") || gatewayOf(cidr),
      mtu,
    }),
  };
  await rm(folder, { recursive: true, force: true });
  await mkdir(join(folder, "seed"), { recursive: true });
  await Promise.all(
    Object.entries(files).map(([file, content]) => writeFile(join(folder, file), content, { mode: 0o700 })),
  );
  await symlink(image, join(folder, "image"));
  if (volumeSize > 0) {
    const volume = await open(join(folder, "volume"), "w");
    await volume.truncate(volumeSize * 2 ** 30).finally(() => volume.close());
  }
}

/** Adopts a machine that an interrupted run made, and starts one that is off. */
async function bringUp(inputs: Inputs) {
  const { network, cidr, name } = inputs;
  const [folder, address] = [machineFolder(network, name), lease(network, cidr, name)];
  if (!existsSync(folder)) {
    await layOut(`${folder}.new`, address, inputs);
    await rename(`${folder}.new`, folder);
  }
  await onHost(["power_on", folder]);
  return { out: { address, instance: await readFile(join(folder, "instance"), "utf8"), running: true } };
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
