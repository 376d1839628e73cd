// Apart from the network, so that turning the uplink on or off previews as that and nothing else.
import type { Provider } from "../../dynamic/provider";
import { gatewayOf, holds, hostAddressOf, networkFolder, onHost } from "./host";

export interface Inputs {
  network: string;
  cidr: string;
  uplink: boolean;
  hostRoutes: string[];
}

export const provider: Provider<Inputs, { up: boolean }> = {
  diff: ({ out }, _news, changed) => (changed.length > 0 || !out.up ? "update" : "keep"),
  async create({ network, cidr, uplink, hostRoutes }) {
    const folder = networkFolder(network);
    await onHost(
      ["route_to_host", folder, hostAddressOf(cidr), ...hostRoutes],
      [uplink ? "start_uplink" : "stop_uplink", folder, gatewayOf(cidr)],
    );
    return { out: { up: true } };
  },
  async read({ network, uplink }) {
    return { out: { up: await holds([uplink ? "uplink_is_up" : "network_is_up", networkFolder(network)]) } };
  },
};
