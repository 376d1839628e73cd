import { existsSync } from "node:fs";
import { rm } from "node:fs/promises";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { dnsLabel } from "../../../model/names";
import { type Provider, report } from "../../dynamic/provider";
import { holds, networkFolder, onHost } from "./host";
import { hostProblems, hostPrograms } from "./prerequisites";

const suites: Record<string, string> = { "debian-12": "bookworm" };
const defaultSource = "debian-12";

export const isBuilt = (source = defaultSource): boolean => Object.hasOwn(suites, source);

const folderOf = (source: string) => resolve(source.replace(/^~(?=\/)/, homedir()));

/** Builds a machine's root file system from Debian's packages. */
export async function buildImage(folder: string, source: string, ...packages: string[]): Promise<void> {
  await onHost(["build_image", folder, suites[source] ?? "", "", ...packages]);
}

export const provider: Provider<{ network: string; label: string; source?: string }, { path: string; source: string }> =
  {
    check({ source }) {
      if (source === undefined || isBuilt(source)) return hostProblems(hostPrograms.image);
      const remedy = `use ${Object.keys(suites).join(", ")}, or a folder with a root file system that has cloud-init`;
      return existsSync(join(folderOf(source), "etc/cloud")) ? [] : [`image is ${JSON.stringify(source)}: ${remedy}`];
    },
    // An image that was left to the default stays as it was made.
    diff: ({ out }, { source = out.source }) => (source === out.source ? "keep" : "replace"),
    async create({ network, label, source = defaultSource }) {
      if (!isBuilt(source)) return { out: { path: folderOf(source), source } };
      const path = join(networkFolder(network), `${dnsLabel(label, 100)}-${source}`);
      report(source, "building the machine image, which takes about a minute");
      await buildImage(path, source);
      return { out: { path, source } };
    },
    async delete({ network, out }) {
      // A roll that is done in parts leaves machines on the old image, which then goes with the network.
      if (isBuilt(out.source) && !(await holds(["image_is_used", networkFolder(network), out.path]))) {
        await rm(out.path, { recursive: true, force: true });
      }
    },
  };
