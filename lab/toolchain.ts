// Every program that the lab runs, from conda-forge, Go modules and Debian.
import { existsSync } from "node:fs";
import { readdir, readFile, rename } from "node:fs/promises";
import { join } from "node:path";
import { built, run } from "./build";
import { projectRoot } from "./paths";

/** Those of the Go programs must agree with `go/go.mod`. */
export const versions = {
  kubernetes: "1.34.3",
  etcd: "3.6.17",
  containerd: "2.3.4",
  runc: "1.4.3",
  "cni-plugins": "1.3.0",
  flannel: "0.28.4",
};

/** What the tests upgrade from. */
export const previousKubernetes = "1.33.4";

export const pulumiVersion = "3.125.0";

/** A prefix with these conda-forge packages. */
export function conda(name: string, ...packages: string[]): Promise<string> {
  return built(name, packages, (folder) =>
    run("micromamba", [
      "create",
      "--yes",
      "--no-deps",
      "--override-channels",
      "--channel",
      "conda-forge",
      "--prefix",
      folder,
      ...packages,
    ]),
  );
}

export const kubernetes = (version: string): Promise<string> =>
  conda(`kubernetes-${version}`, ...["server", "node", "client"].map((part) => `kubernetes-${part}=${version}`));

/** Unpacked and not installed, since installing a registry would start it as a service of the host. */
export function debianPrograms(): Promise<string> {
  const packages = ["busybox-static", "docker-registry"];
  return built("debian-programs", packages, async (folder) => {
    await run("apt-get", ["download", ...packages], { cwd: folder }).catch(async () => {
      await run("apt-get", ["update"]);
      await run("apt-get", ["download", ...packages], { cwd: folder });
    });
    await run("ln", ["-s", "usr/bin", join(folder, "bin")]);
    await run("mkdir", ["-p", join(folder, "usr/bin")]);
    for (const file of (await readdir(folder)).filter((name) => name.endsWith(".deb"))) {
      await run("bash", ["-c", 'set -o pipefail; dpkg --fsys-tarfile "$0" | tar -x --keep-directory-symlink', file], {
        cwd: folder,
      });
    }
  });
}

/** One module for all of them, so that what they share is compiled once. Static, so that they run on any image. */
export async function goPrograms(name: string, packages: string[], module = "go"): Promise<string> {
  const goModule = join(projectRoot, "lab", module);
  const files = (await readdir(goModule, { recursive: true })).filter((file) => /\.(go|mod)$/.test(file));
  const pins = await Promise.all(
    files
      .sort()
      .reverse()
      .map((file) => readFile(join(goModule, file), "utf8")),
  );
  return built(name, [pins, packages], async (folder) => {
    const flags = [
      "-trimpath",
      "-buildvcs=false",
      "-gcflags=all=-dwarf=false",
      "-tags=netgo,osusergo,no_btrfs,no_devmapper,no_zfs,seccomp,urfave_cli_no_docs",
    ];
    await run("go", ["build", ...flags, "-ldflags=-s -w -extldflags -static", "-o", `${folder}/`, ...packages], {
      cwd: goModule,
      // runc and flannel's udp back-end are partly written in C.
      env: { ...process.env, CGO_ENABLED: "1" },
    });
    if (existsSync(join(folder, "server"))) await rename(join(folder, "server"), join(folder, "etcd"));
  });
}

export function clusterPrograms(): Promise<string> {
  const containerd = ["containerd", "containerd-shim-runc-v2", "ctr"].map(
    (name) => `github.com/containerd/containerd/v2/cmd/${name}`,
  );
  return goPrograms("cluster-programs", [
    ...["server", "etcdctl", "etcdutl"].map((name) => `go.etcd.io/etcd/${name}/v3`),
    ...containerd,
    "github.com/opencontainers/runc",
    "github.com/flannel-io/flannel",
    "./coredns",
  ]);
}
