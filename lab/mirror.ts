// The lab's programs, packed and laid out as their official releases are.
import { copyFile, mkdir, readFile, rm, symlink, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import {
  type ArtifactName,
  archivePrograms,
  artifactNames,
  checksumKey,
  componentOf,
  mirrorPath,
  officialSource,
} from "../model/artifacts";
import { built, run, sha256 } from "./build";
import { cacheFolder } from "./paths";
import { clusterPrograms, conda, kubernetes, versions } from "./toolchain";

export const mirrorFolder = join(cacheFolder, "mirror");

/** Each archive's programs are in the same subfolder as upstream's. */
const archiveFolders: Partial<Record<ArtifactName, string>> = {
  etcd: `etcd-v${versions.etcd}-linux-amd64`,
  containerd: "bin",
};

async function sourceFolder(name: ArtifactName, version: string): Promise<string> {
  if (componentOf(name) === "kubernetes") return join(await kubernetes(version), "bin");
  if (name === "cni-plugins") return join(await conda(name, `cni-plugins=${version}`), "lib/cni");
  return clusterPrograms();
}

/** Puts an artifact in the mirror, and returns its entry for `releases.checksums`. */
async function publish(name: ArtifactName, version: string): Promise<[string, string]> {
  const source = await sourceFolder(name, version);
  const members = archivePrograms[name];
  const folder = await built(`release-${name}-${version}`, [source, members], async (folder) => {
    const file = join(folder, "artifact");
    const packing = [
      "--create",
      "--gzip",
      "--mtime=@0",
      "--file",
      file,
      "--directory",
      source,
      `--transform=s|^|${archiveFolders[name] ?? "."}/|`,
    ];
    await (members ? run("tar", [...packing, ...members]) : copyFile(join(source, name), file));
    await writeFile(join(folder, "sum"), sha256(await readFile(file)));
  });
  const place = join(mirrorFolder, mirrorPath(officialSource(name, version, "amd64").url));
  await mkdir(dirname(place), { recursive: true });
  await rm(place, { force: true });
  await symlink(join(folder, "artifact"), place);
  return [checksumKey(name, version, "amd64"), await readFile(join(folder, "sum"), "utf8")];
}

/** Fills the mirror for one version of Kubernetes, and returns the sums. */
export async function fillMirror(kubernetes: string): Promise<Record<string, string>> {
  const sums = [];
  for (const name of artifactNames) sums.push(await publish(name, { ...versions, kubernetes }[componentOf(name)]));
  return Object.fromEntries(sums);
}
