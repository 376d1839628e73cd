import { join } from "node:path";

export const projectRoot = join(__dirname, "..", "..");

/** This checkout's environment, defaults and stack state. */
export const labFolder = join(projectRoot, ".lab");

/** What the lab builds. It is outside the checkout, since Pulumi searches a project's whole tree on every run. */
export const cacheFolder = "/var/cache/flotilla-lab";

/** An address on the host's loopback interface, from a range set aside for testing. */
export const labAddress = "198.18.0.1";
export const mirrorUrl = `http://${labAddress}:8080`;
export const registryUrl = `http://${labAddress}:5000`;
