// Machines are systemd-nspawn containers on the host that runs Pulumi.
import type { Output } from "@pulumi/pulumi";
import { dnsLabel } from "../../../model/names";
import { declare } from "../../dynamic/declare";
import type { Cloud, CloudCluster } from "../cloud";
import { bootPool } from "../identities";
import type { LocalConfig } from "./schema";

export function localCloud({ image: defaultImage, uplink, hostRoutes, mtu }: LocalConfig): Cloud {
  return {
    defaults: { architecture: process.arch === "arm64" ? "arm64" : "amd64", deletionProtection: false },
    createNetwork(name, { id, zones, network: { nodeCidr, podCidr, serviceCidr, nameservers } }, owner) {
      const wanted = { network: id, cidr: nodeCidr, avoid: [podCidr, serviceCidr], mtu, nameservers };
      const network = declare(
        "LocalNetwork",
        name,
        { ...wanted, needs: { uplink, image: defaultImage } },
        { parent: owner },
      );
      const { cidr } = network.out;
      const routes = declare("LocalRoutes", name, { network: id, cidr, uplink, hostRoutes }, { parent: owner });
      const images = new Map<string | undefined, Output<string>>();

      function imageOf(source: string | undefined): Output<string> {
        const label = source === undefined ? name : `${name}-${dnsLabel(source, 200)}`;
        const inputs = { network: id, label, source: source ?? defaultImage };
        const path =
          images.get(source) ?? declare("LocalImage", label, inputs, { parent: owner, dependsOn: network }).out.path;
        images.set(source, path);
        return path;
      }

      const createPool: CloudCluster["createPool"] = (pool, spec, parent) => {
        if (spec.slots.length === 0) return [];
        const [image, { volumeSize }] = [imageOf(spec.image), spec];
        const blueprint = {
          zones: zones.length > 0 ? zones : ["local"],
          volumeDevices: "/dev/vdb",
          traits: { image },
        };
        return bootPool(pool, spec, blueprint, parent, ({ label, name, zone, userData }) => {
          const inputs = { network: id, cidr, name, image, volumeSize, mtu, nameservers, secrets: { userData } };
          const { instance, address } = declare("LocalMachine", label, inputs, { parent, dependsOn: routes }).out;
          return { id: instance, address, externalAddress: address, sshAddress: address, zone };
        });
      };

      return {
        cidr,
        region: "local",
        createCluster(name, _spec, parent) {
          const inputs = { network: id, cidr, holder: `api-${dnsLabel(name, 200)}` };
          const { address } = declare("LocalAddress", name, inputs, { parent }).out;
          return { endpoint: address.apply((address) => ({ address, externalAddress: address })), createPool };
        },
      };
    },
  };
}
