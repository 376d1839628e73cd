// Machines are systemd-nspawn containers on the host that runs Pulumi.
import type { Output } from "@pulumi/pulumi";
import { dnsLabel } from "../../../model/names";
import { declare } from "../../dynamic/declare";
import type { Cloud } from "../cloud";
import type { LocalConfig } from "./schema";

/** Machines share the host's kernel and disk, so they must leave its limits alone. */
const overrides = {
  containerd: { restrict_oom_score_adj: true, disable_apparmor: true },
  kubelet: {
    oomScoreAdj: 0,
    imageGCHighThresholdPercent: 100,
    evictionHard: { "memory.available": "100Mi", "nodefs.available": "0%", "imagefs.available": "0%" },
  },
  kubeProxy: {
    oomScoreAdj: 0,
    conntrack: { maxPerCore: 0 },
  },
};

export function localCloud({ image: defaultImage, uplink, hostRoutes, mtu }: LocalConfig): Cloud {
  return {
    defaults: { region: "local", zone: "local", architecture: process.arch === "arm64" ? "arm64" : "amd64" },
    volumeDevices: "/dev/vdb",
    overrides,
    createNetwork(name, { id, network: { nodeCidr, podCidr, serviceCidr, nameservers } }, owner) {
      const network = declare(
        "LocalNetwork",
        name,
        {
          network: id,
          cidr: nodeCidr,
          avoid: [podCidr, serviceCidr],
          mtu,
          nameservers,
          needs: { uplink, image: defaultImage },
        },
        { parent: owner },
      );
      const { cidr } = network.out;
      const routes = declare("LocalRoutes", name, { network: id, cidr, uplink, hostRoutes }, { parent: owner });
      const images = new Map<string | undefined, Output<string>>();

      return {
        cidr,
        image(source) {
          const label = source === undefined ? name : `${name}-${dnsLabel(source, 200)}`;
          const options = { parent: owner, dependsOn: network };
          const path =
            images.get(source) ??
            declare("LocalImage", label, { network: id, label, source: source ?? defaultImage }, options).out.path;
          images.set(source, path);
          return path;
        },
        createEndpoint(name, parent) {
          const { address } = declare(
            "LocalAddress",
            name,
            { network: id, cidr, holder: `api-${dnsLabel(name, 200)}` },
            { parent },
          ).out;
          return address.apply((address) => ({ address, externalAddress: address }));
        },
        createMachine(label, { name, image, volumeSize, userData }, parent) {
          const inputs = { network: id, cidr, name, image, volumeSize, mtu, nameservers, secrets: { userData } };
          const { instance, address } = declare("LocalMachine", label, inputs, { parent, dependsOn: routes }).out;
          return { id: instance, address, externalAddress: address, sshAddress: address };
        },
      };
    },
  };
}
