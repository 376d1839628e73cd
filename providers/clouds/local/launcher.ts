import { randomBytes } from "node:crypto";
import { existsSync } from "node:fs";
import { mkdir, open, readFile, rename, rm, symlink, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { filled, fragment } from "../../../fragments/load";
import { onHost } from "./host";

export interface Launch {
  name: string;
  image: string;
  volumeSize: number;
  userData: string;
  /** For the image's own user. */
  publicKeys?: string[];
  /** `address` has its prefix length, and `nameservers` are separated by spaces. */
  link: { address: string; mac: string; gateway: string; nameservers: string; mtu: number };
}

/** A machine has its own copy of every script, so that it outlives the package that made it. */
async function layOut(folder: string, { name, image, volumeSize, userData, publicKeys, link }: Launch): Promise<void> {
  const instance = `${name}-${randomBytes(4).toString("hex")}`;
  const files = {
    "supervise.sh": fragment("local/supervise.sh"),
    "power.sh": fragment("local/power.sh"),
    instance,
    "seed/init.sh": fragment("local/init.sh"),
    "seed/cloud.cfg": fragment("local/cloud.cfg"),
    "seed/user-data": userData,
    "seed/meta-data": JSON.stringify({ "instance-id": instance, "local-hostname": name, "public-keys": publicKeys }),
    "seed/host0.network": filled("local/host0.network", link),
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

/** Adopts a machine that an interrupted run made, starts one that is off, and returns its id. */
export async function launch(folder: string, machine: Launch): Promise<string> {
  if (!existsSync(folder)) {
    await layOut(`${folder}.new`, machine);
    await rename(`${folder}.new`, folder);
  }
  await onHost(["power_on", folder]);
  return readFile(join(folder, "instance"), "utf8");
}
