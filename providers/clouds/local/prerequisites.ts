import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";

/** The Debian and Ubuntu packages that hold each program. */
export const hostPrograms = {
  always: {
    "systemd-nspawn": "systemd-container",
    ip: "iproute2",
    nsenter: "util-linux",
    losetup: "mount",
    pkill: "procps",
  },
  uplink: { slirp4netns: "slirp4netns", nft: "nftables" },
  image: { mmdebstrap: "mmdebstrap debian-archive-keyring" },
};

export function isInstalled(program: string, path = process.env.PATH ?? ""): boolean {
  return path.split(delimiter).some((folder) => existsSync(join(folder, program)));
}

export function missingPackages(programs: Record<string, string>): string[] {
  return Object.entries(programs).flatMap(([program, packages]) => (isInstalled(program) ? [] : packages.split(" ")));
}

/** What keeps this host from running local machines, and how to get it. */
export function hostProblems(programs: Record<string, string>): string[] {
  if (process.platform !== "linux") return ["The local cloud runs on Linux only: use a Linux host or virtual machine"];
  const missing = Object.keys(programs).filter((program) => !isInstalled(program));
  const install = `apt-get install ${missingPackages(programs).join(" ")}`;
  return [
    ...(process.getuid?.() === 0
      ? []
      : ['The local cloud needs root: run this in a root shell, such as `sudo -E env "PATH=$PATH" bash`']),
    ...(missing.length > 0
      ? [`The local cloud needs ${missing.join(", ")}: on Debian or Ubuntu, run \`${install}\``]
      : []),
  ];
}
