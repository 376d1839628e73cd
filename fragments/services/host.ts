import type { Service } from "../../model/service";
import { fragment } from "../load";
import { type Context, Folder, unit } from "./parts";

/** The kernel and network settings that a node needs. */
export function host(context: Context): Service {
  const folder = new Folder(context, "host");
  const script = folder.file("prepare.sh", fragment("scripts/prepare-node.sh"));
  return {
    name: "flotilla-host",
    files: [
      unit("flotilla-host", script, {}),
      ...folder.files,
      { path: "/etc/systemd/system/cri-containerd-.scope.d/flotilla.conf", content: fragment("units/containers.conf") },
      { path: "/etc/sysctl.d/90-flotilla.conf", content: fragment("config/sysctl.conf") },
      { path: "/etc/systemd/networkd.conf.d/flotilla.conf", content: fragment("config/networkd.conf") },
      { path: "/etc/systemd/network/50-flotilla-pods.link", content: fragment("config/pod-links.link") },
    ],
  };
}
