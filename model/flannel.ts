import type { Config } from "./config/schema";

/** flannel's network configuration, in its own format. */
export function flannelConfig({ podCidr, podSubnetLength, flannelBackend, flannelPort }: Config["network"]): object {
  return { Network: podCidr, SubnetLen: podSubnetLength, Backend: { Type: flannelBackend, Port: flannelPort } };
}

/** What a cluster records in etcd about its network, and a snapshot is checked against. */
export function networkRecord(network: Config["network"]): string {
  return JSON.stringify({ ...flannelConfig(network), ServiceNetwork: network.serviceCidr });
}
