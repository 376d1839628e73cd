// The mirror and the registry, which run on the host until `npm run lab -- down`.
import { mkdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { holds, onHost } from "../providers/clouds/local/host";
import { until } from "../remote/wait";
import { run } from "./build";
import { mirrorFolder } from "./mirror";
import { cacheFolder, labAddress, mirrorUrl, registryUrl } from "./paths";
import { debianPrograms } from "./toolchain";

const folderOf = (name: string) => join(cacheFolder, "servers", name);

async function start(name: string, url: string, command: string[]): Promise<void> {
  await mkdir(folderOf(name), { recursive: true });
  if (!(await holds(["is_running", folderOf(name)])))
    await onHost(["detach", `flotilla-lab-${name}`, folderOf(name), ...command]);
  await until(`The lab's ${name} did not answer`, 20, () => fetch(url, { method: "HEAD" }));
}

export async function startServers(): Promise<void> {
  const programs = join(await debianPrograms(), "bin");
  const config = join(cacheFolder, "registry.json");
  const registry = {
    version: 0.1,
    log: { level: "warn", accesslog: { disabled: true } },
    storage: { filesystem: { rootdirectory: join(cacheFolder, "registry") } },
    http: { addr: new URL(registryUrl).host },
  };
  await writeFile(config, JSON.stringify(registry));
  await mkdir(mirrorFolder, { recursive: true });
  await run("ip", ["address", "replace", `${labAddress}/32`, "dev", "lo"]);
  await start("mirror", mirrorUrl, [
    join(programs, "busybox"),
    "httpd",
    "-f",
    "-p",
    new URL(mirrorUrl).host,
    "-h",
    mirrorFolder,
  ]);
  await start("registry", registryUrl, [join(programs, "docker-registry"), "serve", config]);
}

export async function stopServers(): Promise<void> {
  for (const name of ["mirror", "registry"]) await onHost(["stop_process", folderOf(name)]);
  await run("ip", ["address", "flush", "dev", "lo", "to", `${labAddress}/32`]);
}
