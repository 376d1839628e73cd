import { spawnSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import { existsSync, readdirSync } from "node:fs";
import { mkdir, symlink, writeFile } from "node:fs/promises";
import { delimiter, join } from "node:path";
import { FlotillaError } from "../../model/errors";
import { networkFolder, onHost, root } from "../../providers/clouds/local/host";
import { provider as machines } from "../../providers/clouds/local/machine";
import { provider as networks } from "../../providers/clouds/local/network";
import { provider as routes } from "../../providers/clouds/local/routes";
import { labEnvironment } from "../environment";
import { labAddress } from "../paths";
import { initOf } from "../power";
import { setUp } from "../setup";
import { goPrograms } from "../toolchain";
import { controllerImage } from "./image";
import { seed } from "./seed";
import { startServices } from "./services";
import { authUrl, cidr, controller, network, password, region, siteFile } from "./site";
import { serverPrefix, wireExternalNetwork } from "./wiring";

const plugin = "pulumi-resource-openstack";

async function startController(image: string): Promise<void> {
  const common = { network, cidr, mtu: 1500, nameservers: [] };
  await networks.create({ ...common, avoid: [], needs: { uplink: false } });
  await routes.create({ network, cidr, uplink: false, hostRoutes: [`${labAddress}/32`] });
  await writeFile(siteFile("password"), randomBytes(12).toString("hex"), { mode: 0o600 });
  const userData = "#cloud-config\nmanage_etc_hosts: localhost\n";
  await machines.create({ ...common, name: controller, image, volumeSize: 0, secrets: { userData } });
  await wireExternalNetwork();
  await mkdir(siteFile("launcher"));
  await onHost([
    "detach",
    "flotilla-lab-launcher",
    siteFile("launcher"),
    process.execPath,
    join(__dirname, "launcher.js"),
  ]);
}

export async function startOpenStack(): Promise<void> {
  await setUp({});
  const [image, plugins] = await Promise.all([controllerImage(), goPrograms(plugin, ["."], "openstack/plugin")]);
  await stopOpenStack();
  console.log("lab: starting OpenStack, which takes about two minutes");
  await startController(image);
  await startServices();
  await seed();
  await mkdir(siteFile("bin"));
  await symlink(join(plugins, plugin), siteFile(`bin/${plugin}`));
  const client = `#!/bin/sh\nexec nsenter --target ${await initOf(controller)} --mount /usr/bin/openstack "$@"\n`;
  await writeFile(siteFile("bin/openstack"), client, { mode: 0o755 });
  console.log("lab: OpenStack is ready. Try `npm run lab -- openstack exec bash`");
}

export async function stopOpenStack(): Promise<void> {
  await onHost(["stop_process", siteFile("launcher")]);
  const servers = existsSync(root) ? readdirSync(root).filter((name) => name.startsWith(serverPrefix)) : [];
  for (const name of [...servers, network]) await onHost(["delete_network", networkFolder(name)]);
}

/** Runs a command on the external network, from which nothing else can be reached, and returns its exit status. */
export function withOpenStack(command: string[]): number {
  if (!existsSync(siteFile("bin"))) throw new FlotillaError("OpenStack is not up: run `npm run lab -- openstack up`");
  // The user's own credentials could send the command to a real cloud.
  const lab = Object.entries(labEnvironment()).filter(([name]) => !name.startsWith("OS_"));
  const env: NodeJS.ProcessEnv = {
    ...Object.fromEntries(lab),
    OS_AUTH_URL: authUrl,
    OS_REGION_NAME: region,
    OS_USERNAME: "demo",
    OS_PASSWORD: password(),
    OS_PROJECT_NAME: "demo",
    OS_USER_DOMAIN_NAME: "Default",
    OS_PROJECT_DOMAIN_NAME: "Default",
  };
  env.PATH = [siteFile("bin"), env.PATH].join(delimiter);
  return spawnSync("nsenter", [`--net=${siteFile("netns")}`, ...command], { stdio: "inherit", env }).status ?? 1;
}
