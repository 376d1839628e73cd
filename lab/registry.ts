import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { built, run, sha256 } from "./build";
import { registryUrl } from "./paths";

export interface Image {
  /** Its name in the registry, such as `pause:3.10.2`. */
  reference: string;
  entrypoint?: string[];
  /** What its contents depend on. */
  inputs: unknown;
  fill(root: string): Promise<unknown>;
}

const mediaType = (kind: string) => `application/vnd.oci.image.${kind}`;
const digestOf = (bytes: Buffer) => `sha256:${sha256(bytes)}`;

async function send(url: string | URL, init: RequestInit): Promise<Response> {
  const response = await fetch(url, init);
  if (!response.ok) throw new Error(`${String(url)}: ${response.status} ${await response.text()}`);
  return response;
}

/** Builds an image of one layer, pushes it, and returns its digest. */
export async function push(image: Image): Promise<string> {
  const [repository = "", tag = ""] = image.reference.split(":");
  const folder = await built(
    `image-${repository.replace(/.*\//, "")}`,
    [image.inputs, image.entrypoint],
    async (folder) => {
      const [root, archive] = [join(folder, "root"), join(folder, "layer.tar")];
      await run("install", ["-d", "-m", "1777", join(root, "tmp")]);
      await image.fill(root);
      await run("tar", ["--create", "--file", archive, "--directory", root, "--sort=name", "--mtime=@0", "."]);
      const tar = await readFile(archive);
      const config = {
        architecture: "amd64",
        os: "linux",
        config: { Entrypoint: image.entrypoint, Env: ["PATH=/usr/local/bin:/usr/sbin:/usr/bin:/bin"] },
        rootfs: { type: "layers", diff_ids: [digestOf(tar)] },
      };
      await writeFile(join(folder, "layer"), gzipSync(tar));
      await writeFile(join(folder, "config"), JSON.stringify(config));
      await run("rm", ["-r", root, archive]);
    },
  );

  const base = `${registryUrl}/v2/${repository}`;
  const upload = async (file: string, kind: string) => {
    const body = await readFile(join(folder, file));
    const digest = digestOf(body);
    if (!(await fetch(`${base}/blobs/${digest}`, { method: "HEAD" })).ok) {
      const started = await send(`${base}/blobs/uploads/`, { method: "POST" });
      const target = new URL(started.headers.get("location") ?? "", base);
      target.searchParams.set("digest", digest);
      await send(target, { method: "PUT", body });
    }
    return { mediaType: mediaType(kind), digest, size: body.length };
  };
  const type = mediaType("manifest.v1+json");
  const [config, layer] = [await upload("config", "config.v1+json"), await upload("layer", "layer.v1.tar+gzip")];
  const body = Buffer.from(JSON.stringify({ schemaVersion: 2, mediaType: type, config, layers: [layer] }));
  await send(`${base}/manifests/${tag}`, { method: "PUT", headers: { "content-type": type }, body });
  return digestOf(body);
}
