import { join } from "node:path";
import { fillRegistry } from "./container-images";
import { writeEnvironment } from "./environment";
import { machineImage } from "./machine-image";
import { fillMirror } from "./mirror";
import { labAddress, mirrorUrl, registryUrl } from "./paths";
import { pulumiFolder } from "./pulumi";
import { startServers } from "./servers";
import { clusterPrograms, kubernetes, previousKubernetes, versions } from "./toolchain";

/** Builds whatever is missing, and starts the servers. `all` adds what only the tests and benchmarks need. */
export async function setUp({ all = false }): Promise<void> {
  // The image is built while Go waits for its modules.
  const [image, tools] = await Promise.all([
    machineImage(),
    kubernetes(versions.kubernetes),
    clusterPrograms(),
    startServers(),
  ]);
  const pulumi = await pulumiFolder();
  const checksums = { ...(await fillMirror(versions.kubernetes)), ...(all && (await fillMirror(previousKubernetes))) };
  const { kubernetes: version, ...companions } = versions;
  const defaults = {
    version,
    region: "RegionOne",
    local: { image, uplink: false, hostRoutes: [`${labAddress}/32`] },
    releases: {
      mirrors: { RegionOne: [mirrorUrl] },
      registries: { RegionOne: registryUrl },
      versions: companions,
      checksums,
      images: await fillRegistry(),
    },
  };
  await writeEnvironment(defaults, join(tools, "bin/kubectl"), pulumi);
}
