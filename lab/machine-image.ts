import { join } from "node:path";
import { fragment } from "../fragments/load";
import { packages } from "../model/software";
import { buildImage } from "../providers/clouds/local/image";
import { built, run } from "./build";

/** The local cloud's own image, with the packages that its machines would fetch if they had a route out. */
export async function machineImage(): Promise<string> {
  const names = Object.values(packages).flatMap((group) =>
    group.map((name) => name.replace("time-daemon", "systemd-timesyncd")),
  );
  const folder = await built("machine-image", [names, fragment("local/image.sh")], async (folder) => {
    await buildImage(join(folder, "root"), "debian-12", ...names);
    await run("systemctl", ["--root", join(folder, "root"), "disable", "haproxy", "keepalived"]);
  });
  return join(folder, "root");
}
