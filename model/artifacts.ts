export const architectures = ["amd64", "arm64"] as const;
export type Architecture = (typeof architectures)[number];

export const kubernetesPrograms = [
  "kube-apiserver",
  "kube-controller-manager",
  "kube-scheduler",
  "kubelet",
  "kube-proxy",
] as const;

/** What is released beside Kubernetes, each with a version of its own. */
export const companions = ["etcd", "containerd", "runc", "cni-plugins", "flannel"] as const;
export type Companion = (typeof companions)[number];
export type Component = "kubernetes" | Companion;

/** The files that machines download. */
export const artifactNames = [...kubernetesPrograms, ...companions] as const;
export type ArtifactName = (typeof artifactNames)[number];

export const imageNames = ["pause", "coredns", "busybox"] as const;
export type ImageName = (typeof imageNames)[number];

export interface Source {
  url: string;
  /** Where the makers publish the file's SHA-256 sum, if they do. */
  checksumUrl?: string;
}

export function componentOf(name: ArtifactName): Component {
  return companions.find((companion) => companion === name) ?? "kubernetes";
}

export function checksumKey(name: ArtifactName, version: string, arch: Architecture): string {
  return `${name}/${version}/${arch}`;
}

export function officialSource(name: ArtifactName, version: string, arch: Architecture): Source {
  const github = (repository: string, file: string, sums?: string): Source => {
    const release = `https://github.com/${repository}/releases/download/v${version}`;
    return { url: `${release}/${file}`, ...(sums && { checksumUrl: `${release}/${sums}` }) };
  };
  switch (name) {
    case "etcd":
      return github("etcd-io/etcd", `etcd-v${version}-linux-${arch}.tar.gz`, "SHA256SUMS");
    case "containerd": {
      const file = `containerd-${version}-linux-${arch}.tar.gz`;
      return github("containerd/containerd", file, `${file}.sha256sum`);
    }
    case "runc":
      return github("opencontainers/runc", `runc.${arch}`, "runc.sha256sum");
    case "cni-plugins": {
      const file = `cni-plugins-linux-${arch}-v${version}.tgz`;
      return github("containernetworking/plugins", file, `${file}.sha256`);
    }
    case "flannel":
      return github("flannel-io/flannel", `flanneld-${arch}`);
    default: {
      const url = `https://dl.k8s.io/release/v${version}/bin/linux/${arch}/${name}`;
      return { url, checksumUrl: `${url}.sha256` };
    }
  }
}

/** The programs that Flotilla takes from each artifact that is a gzipped tar. Any other artifact is one program. */
export const archivePrograms: Partial<Record<ArtifactName, readonly string[]>> = {
  etcd: ["etcd", "etcdctl", "etcdutl"],
  containerd: ["containerd", "containerd-shim-runc-v2", "ctr"],
  "cni-plugins": ["bandwidth", "bridge", "host-local", "loopback", "portmap"],
};

/** Where a mirror keeps a file: under the host and path of its source, as a pull-through proxy would. */
export function mirrorPath(url: string): string {
  const { host, pathname } = new URL(url);
  return host + pathname;
}
