import { gte } from "semver";
import type { Machine, PoolSettings } from "./cluster";
import type { Facts } from "./facts";

const oldestRelease: Record<string, number> = { debian: 12, ubuntu: 22.04 };
const processors = { amd64: "x86_64", arm64: "aarch64" };

// A "2 GB" machine reports less than 2048 MiB, since the kernel keeps some.
const leastMaster = { cpus: 2, memoryMiB: 1700 };

/** Why a machine cannot take its place in a pool. */
export function* preflight(machine: Machine, facts: Facts, { cluster, release }: PoolSettings): Iterable<string> {
  const oldest = oldestRelease[facts.distribution];
  // Debian's testing and unstable have no version number, and are newer than any that has one.
  if (oldest === undefined || parseFloat(facts.distributionVersion) < oldest) {
    yield `it runs ${facts.distribution} ${facts.distributionVersion}: use an image of Debian 12, Ubuntu 22.04 or later`;
  }
  if (facts.interface === "") yield `none of its interfaces has its address, ${machine.address}`;
  if (facts.marker !== "" && facts.marker !== cluster.id) yield `it holds the data of another cluster, ${facts.marker}`;
  if (machine.role === "balancer") return;

  if (facts.processor !== processors[release.architecture]) {
    yield `its processor is ${facts.processor}, and its pool's architecture is ${release.architecture}: set architecture to match`;
  }
  if (machine.role === "master" && (facts.cpus < leastMaster.cpus || facts.memoryMiB < leastMaster.memoryMiB)) {
    const needs = `a master needs ${leastMaster.cpus} CPUs and ${leastMaster.memoryMiB} MiB of memory`;
    yield `${needs}, and it has ${facts.cpus} and ${facts.memoryMiB} MiB: choose a larger masters.flavor`;
  }
  const { kubernetes } = release.versions;
  if (facts.cgroupVersion === 1 && gte(kubernetes, "1.35.0") && !cluster.allowCgroupV1) {
    yield `it has cgroup v1, which Kubernetes ${kubernetes} refuses: boot it with cgroup v2, or set allowCgroupV1`;
  }
}
