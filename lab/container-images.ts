import { copyFile, mkdir, readFile } from "node:fs/promises";
import { join } from "node:path";
import type { ImageName } from "../model/artifacts";
import catalogue from "../model/catalogue.json";
import { run } from "./build";
import { projectRoot } from "./paths";
import { type Image, push } from "./registry";
import { clusterPrograms, debianPrograms } from "./toolchain";

/** The lab's own builds of the images that Flotilla deploys. */
export async function clusterImages(): Promise<Record<ImageName, Omit<Image, "reference">>> {
  const pause = join(projectRoot, "lab/pause.c");
  const coredns = join(await clusterPrograms(), "coredns");
  const busybox = join(await debianPrograms(), "bin/busybox");
  return {
    pause: {
      inputs: await readFile(pause, "utf8"),
      entrypoint: ["/pause"],
      fill: (root) => run("gcc", ["-Os", "-static", "-s", "-o", join(root, "pause"), pause]),
    },
    coredns: { inputs: coredns, entrypoint: ["/coredns"], fill: (root) => copyFile(coredns, join(root, "coredns")) },
    busybox: {
      inputs: busybox,
      async fill(root) {
        await mkdir(join(root, "bin"));
        await copyFile(busybox, join(root, "bin/busybox"));
        await run(join(root, "bin/busybox"), ["--install", join(root, "bin")]);
      },
    },
  };
}

/** Pushes them under the catalogue's names, and returns the references for `releases.images`. */
export async function fillRegistry(): Promise<Record<string, string>> {
  const references: Record<string, string> = {};
  for (const [name, image] of Object.entries(await clusterImages())) {
    const official = catalogue.images[name as ImageName].replace(/@.*/, "");
    references[name] = `${official}@${await push({ ...image, reference: official.replace(/^[^/]+\//, "") })}`;
  }
  return references;
}
