// What kubeadm needs beyond Flotilla: itself in the mirror, and the control plane as images.
import { copyFile, mkdir, readFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { run, sha256 } from "../../lab/build";
import { clusterImages } from "../../lab/container-images";
import { machineImage } from "../../lab/machine-image";
import { mirrorFolder } from "../../lab/mirror";
import { mirrorUrl } from "../../lab/paths";
import { push } from "../../lab/registry";
import { clusterPrograms, kubernetes, versions } from "../../lab/toolchain";
import type { Artifact } from "../../model/release";

export const tags = { etcd: `${versions.etcd}-0`, coredns: "v1.14.7" };

/** Adds the machine image's iptables, with the libraries that it and conda-forge's builds load. */
const addFromImage = String.raw`
  cd "$0"
  files="lib64/ld-linux-x86-64.so.2"
  if [ "$2" = kube-proxy ]; then
    files="$files usr/sbin/xtables-nft-multi $(echo usr/lib/x86_64-linux-gnu/xtables/*)"
    files="$files $(chroot . ldd /usr/sbin/xtables-nft-multi | awk '$3 ~ /^\// { print substr($3, 2) }') lib/x86_64-linux-gnu/libm.so.6"
  fi
  cp --parents --dereference $files "$1"
  if [ "$2" = kube-proxy ]; then
    for name in iptables ip6tables; do for end in "" -save -restore; do ln -s xtables-nft-multi "$1/usr/sbin/$name$end"; done; done
  fi`;

export async function publishKubeadm(version: string): Promise<Artifact> {
  const [tools, system] = [join(await kubernetes(version), "bin"), await machineImage()];
  const pushProgram = (name: string, tag: string, folder: string) =>
    push({
      reference: `${name}:${tag}`,
      inputs: [folder, system, addFromImage],
      async fill(root) {
        await mkdir(join(root, "usr/local/bin"), { recursive: true });
        await copyFile(join(folder, name), join(root, "usr/local/bin", name));
        await run("sh", ["-ec", addFromImage, system, root, name]);
      },
    });
  for (const name of ["kube-apiserver", "kube-controller-manager", "kube-scheduler", "kube-proxy"])
    await pushProgram(name, `v${version}`, tools);
  await pushProgram("etcd", tags.etcd, await clusterPrograms());
  const { coredns, pause } = await clusterImages();
  await push({ ...coredns, reference: `coredns:${tags.coredns}` });
  for (const tag of ["3.10", "3.10.1"]) await push({ ...pause, reference: `pause:${tag}` });

  const path = `dl.k8s.io/release/v${version}/bin/linux/amd64/kubeadm`;
  await mkdir(dirname(join(mirrorFolder, path)), { recursive: true });
  await copyFile(join(tools, "kubeadm"), join(mirrorFolder, path));
  return { urls: [`${mirrorUrl}/${path}`], sha256: sha256(await readFile(join(tools, "kubeadm"))) };
}
