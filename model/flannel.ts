import type { Config } from "./config/schema";

/** flannel's network configuration, in its own format. */
export function flannelConfig({ podCidr, podSubnetLength, flannelBackend, flannelPort }: Config["network"]): object {
  return { Network: podCidr, SubnetLen: podSubnetLength, Backend: { Type: flannelBackend, Port: flannelPort } };
}
