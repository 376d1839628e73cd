// The API's address: a port that balancers pass among themselves, or Octavia's.
import * as pulumi from "@pulumi/pulumi";
import { ports } from "../../../model/addresses";
import type { Endpoint } from "../../../model/cluster";
import { bastionOf } from "../bastion";
import { floatingIp, type Site } from "./site";

export interface Front {
  endpoint: pulumi.Output<Endpoint>;
  /** Has the cloud's balancer send to a master. */
  enlist?: (label: string, address: pulumi.Output<string>) => pulumi.Resource;
}

interface Inner extends Pick<Front, "enlist"> {
  portId: pulumi.Output<string>;
  address: pulumi.Output<string>;
}

/** It is bound to no server, which is how OVN knows a virtual address. */
function virtualPort({ name, project, cluster, subnet }: Site, parent: pulumi.Resource): Inner {
  const args = {
    name: `${cluster.title}-api`,
    networkId: subnet.networkId,
    fixedIps: [{ subnetId: subnet.id }],
    noSecurityGroups: true,
  };
  const port = new project.sdk.networking.Port(name, { ...project.tagged, ...args }, project.under(parent));
  return { portId: port.id, address: port.allFixedIps.apply(([address = ""]) => address) };
}

function octavia({ name, project, cluster, subnet }: Site, parent: pulumi.Resource): Inner {
  const { Listener, LoadBalancer, Member, Monitor, Pool } = project.sdk.loadbalancer;
  const [named, options] = [{ ...project.where, name: `${cluster.title}-api` }, project.under(parent)];
  const balancer = new LoadBalancer(name, { ...named, ...project.tagged, vipSubnetId: subnet.id }, options);
  // Watches and `kubectl exec` can be silent for hours.
  const idle = 4 * 3_600_000;
  const allowedCidrs = subnet.cidr.apply((own) => [...new Set([own, ...cluster.access.apiCidrs])].sort());
  const listener = new Listener(
    name,
    {
      ...named,
      loadbalancerId: balancer.id,
      protocol: "TCP",
      protocolPort: ports.api,
      allowedCidrs,
      timeoutClientData: idle,
      timeoutMemberData: idle,
    },
    options,
  );
  const { id: poolId } = new Pool(
    name,
    { ...named, listenerId: listener.id, protocol: "TCP", lbMethod: "LEAST_CONNECTIONS" },
    options,
  );
  const check = { type: "HTTPS", urlPath: "/readyz", delay: 2, timeout: 2, maxRetries: 1, maxRetriesDown: 2 };
  const monitor = new Monitor(name, { ...named, ...check, poolId }, options);
  return {
    portId: balancer.vipPortId,
    address: balancer.vipAddress,
    enlist: (label, address) =>
      new Member(
        label,
        { ...project.where, poolId, address, protocolPort: ports.api, subnetId: subnet.id },
        project.under(parent, { dependsOn: monitor }),
      ),
  };
}

function publicAddress(site: Site, portId: pulumi.Output<string>, parent: pulumi.Resource) {
  const { name, project, subnet, config } = site;
  const { apiFloatingIp: address } = config;
  if (!address) return subnet.external && floatingIp(site, name, portId, parent);
  const refuse = project.refusal(`openstack.apiFloatingIp is "${address}"`);
  const { getFloatingIp, FloatingIpAssociate } = project.sdk.networking;
  const found = getFloatingIp({ ...project.where, address }, project.under()).catch(refuse);
  // Associating it would take it from whatever has it now.
  const free = pulumi
    .all([found, portId])
    .apply(([{ portId: holder }, own]) =>
      holder && holder !== own ? refuse(`the port ${holder} has it: detach it first`) : address,
    );
  const options = project.under(parent, { dependsOn: subnet.routing });
  return new FloatingIpAssociate(name, { ...project.where, floatingIp: free, portId }, options).floatingIp;
}

export function declareFront(site: Site, parent: pulumi.Resource): Front {
  const { octavia: provided, bastion } = site.config;
  const { portId, address, enlist } = (provided ? octavia : virtualPort)(site, parent);
  const externalAddress = publicAddress(site, portId, parent);
  const way = externalAddress
    ? { externalAddress }
    : { externalAddress: address, bastion: bastion && bastionOf(bastion) };
  return { endpoint: pulumi.output({ address, provided, ...way }), enlist };
}
