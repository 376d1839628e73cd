// A server of its own, through which Nova's driver boots servers as the local cloud boots machines.
import { existsSync } from "node:fs";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { prefixLength } from "../../model/addresses";
import { messageOf } from "../../model/errors";
import { machineFolder, networkFolder, onHost } from "../../providers/clouds/local/host";
import { launch } from "../../providers/clouds/local/launcher";
import { machineImage } from "../machine-image";
import { atConsole } from "../power";
import { launcherSocket } from "./site";
import { plug, serverNetwork } from "./wiring";

type Addresses = [{ address: string }, ...{ address: string }[]];

/** In Nova's terms. Each action is given only what it needs. */
interface Server {
  id: string;
  name: string;
  port: {
    address: string;
    devname: string;
    network: {
      bridge: string;
      meta: { mtu: number };
      subnets: [{ cidr: string; ips: Addresses; dns: { address: string }[]; gateway: { address: string } }];
    };
  };
  volumes: number[];
  userData: string | null;
  key: string | null;
}

const folderOf = ({ id, name }: Server) => machineFolder(serverNetwork(id), name);

async function boot(server: Server): Promise<void> {
  const { name, port, volumes, userData, key } = server;
  const [{ cidr, ips, dns, gateway }] = port.network.subnets;
  await launch(folderOf(server), {
    name,
    image: await machineImage(),
    volumeSize: volumes[0] ?? 0,
    userData: Buffer.from(userData ?? "", "base64").toString(),
    publicKeys: key ? [key] : [],
    link: {
      address: `${ips[0].address}/${prefixLength(cidr)}`,
      mac: port.address,
      gateway: gateway.address,
      nameservers: dns.map(({ address }) => address).join(" ") || gateway.address,
      mtu: port.network.meta.mtu,
    },
  });
}

const actions: Record<string, (server: Server) => Promise<string | void>> = {
  plug: ({ id, port }) => plug(id, port.devname, port.network.bridge),
  boot,
  stop: (server) => onHost(["power_off", folderOf(server)]),
  start: (server) => onHost(["power_on", folderOf(server)]),
  destroy: ({ id }) => onHost(["delete_network", networkFolder(serverNetwork(id))]),
  // A container has no serial port, so this is what cloud-init would print on one.
  console: async (server) =>
    existsSync(`${folderOf(server)}/nspawn.pid`) ? atConsole(server.name, "cat /var/log/cloud-init-output.log") : "",
};

createServer((request, response) => {
  json(request)
    .then((server) => actions[request.url?.slice(1) ?? ""]?.(server as Server))
    .then(
      (text) => response.end(text ?? ""),
      (error: unknown) => response.writeHead(500).end(messageOf(error)),
    );
}).listen(launcherSocket);
