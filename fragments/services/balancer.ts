import { ports } from "../../model/addresses";
import { balancersOf, withRole } from "../../model/cluster";
import type { Service, ServiceFile } from "../../model/service";
import { filled, fragment } from "../load";
import { type Context, Folder } from "./parts";

const keepRunning = (name: string): ServiceFile => ({
  path: `/etc/systemd/system/${name}.service.d/flotilla.conf`,
  content: fragment("units/keep-running.conf"),
});

export function haproxy(context: Context): Service {
  const { machines, settings } = context.roster;
  const folder = new Folder(context, "haproxy");
  const content = filled("config/haproxy.cfg", {
    address: settings.cluster.endpoint.address,
    port: ports.api,
    authority: folder.authority("kubernetes"),
    servers: withRole(machines, "master")
      .map(({ name, address }) => `    server ${name} ${address}:${ports.api}`)
      .join("\n"),
  });
  return {
    name: "haproxy",
    reloads: true,
    files: [{ path: "/etc/haproxy/haproxy.cfg", content }, keepRunning("haproxy"), ...folder.files],
  };
}

export function keepalived({ machine, facts, roster }: Context): Service {
  const { address } = roster.settings.cluster.endpoint;
  const peers = balancersOf(roster).filter(({ name }) => name !== machine.name);
  const unicast = [
    `unicast_src_ip ${machine.address}`,
    "unicast_peer {",
    ...peers.map((peer) => `    ${peer.address}`),
    "}",
  ];
  const content = filled("config/keepalived.conf", {
    interface: facts.interface,
    address,
    // Clusters on one network differ in their address, and so nearly always in this.
    routerId: (Number(address.split(".")[3]) % 255) + 1,
    unicast: peers.length > 0 ? unicast.map((line) => `    ${line}`).join("\n") : "",
  });
  const keepAddresses = {
    path: `/etc/systemd/network/${facts.networkFile}.d/flotilla.conf`,
    content: fragment("config/keep-addresses.conf"),
  };
  return {
    name: "keepalived",
    reloads: true,
    files: [
      { path: "/etc/keepalived/keepalived.conf", content },
      keepRunning("keepalived"),
      ...(facts.networkFile ? [keepAddresses] : []),
    ],
  };
}
