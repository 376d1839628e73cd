// The same machines as the local cloud gives Flotilla, made without Pulumi.
import { randomBytes } from "node:crypto";
import type { ClusterConfig } from "../../components/config";
import { renderUserData } from "../../fragments/cloud-init/user-data";
import type { KeyPair, Role } from "../../model/cluster";
import { networkFolder, onHost } from "../../providers/clouds/local/host";
import { provider as machines } from "../../providers/clouds/local/machine";
import { provider as networks } from "../../providers/clouds/local/network";
import { provider as routes } from "../../providers/clouds/local/routes";
import { MachineClient } from "../../providers/dynamic/pool/machine-client";
import { createSshKey } from "../../providers/dynamic/ssh-keys";
import { until } from "../../remote/wait";

export class BareNetwork {
  private readonly network = randomBytes(4).toString("hex");
  private cidr = "";

  constructor(
    private readonly config: ClusterConfig,
    private readonly sshKey: KeyPair,
  ) {}

  async create(): Promise<void> {
    const { network } = this;
    const { mtu, hostRoutes } = this.config.local;
    this.cidr = (
      await networks.create({ network, avoid: [], mtu, nameservers: [], needs: { uplink: false } })
    ).out.cidr;
    await routes.create({ network, cidr: this.cidr, uplink: false, hostRoutes });
  }

  async start(role: Role, slot: number): Promise<MachineClient> {
    const { network, cidr, sshKey } = this;
    const { image = "", mtu } = this.config.local;
    const [name, firstHostKey, volumeSize] = [`kubeadm-${role}-${slot}`, createSshKey(), role === "minion" ? 25 : 0];
    const userData = renderUserData({
      name,
      authorizedKey: sshKey.publicKey,
      firstHostKey,
      ...(volumeSize > 0 && { volumeDevices: "/dev/vdb" }),
    });
    const { out } = await machines.create({
      network,
      cidr,
      name,
      image,
      volumeSize,
      mtu,
      nameservers: [],
      secrets: { userData },
    });
    const { address, instance: id } = out;
    const hostKey = firstHostKey.publicKey;
    return new MachineClient(
      { name, id, role, slot, zone: "local", address, externalAddress: address, sshAddress: address, hostKey },
      sshKey,
    );
  }

  async delete(): Promise<void> {
    await onHost(["delete_network", networkFolder(this.network)]);
  }
}

export async function awaitBoot(client: MachineClient): Promise<void> {
  await until(`${client.machine.name} did not boot`, 300, () =>
    client.run("first-contact", [["await_cloud_init"]], 300),
  );
}
