// kubeadm, scripted to be as quick as it can: every machine prepares at once, images are pulled while the first
// master starts, and all other nodes join side by side. Downloads, containerd, flannel and draining are Flotilla's own.
import { versions } from "../../lab/toolchain";
import { etcdClientUrl } from "../../model/addresses";
import type { Endpoint, Role } from "../../model/cluster";
import type { Node } from "../../model/node";
import { createPki } from "../../providers/dynamic/pki";
import type { MachineClient } from "../../providers/dynamic/pool/machine-client";
import { Nodes } from "../../providers/dynamic/pool/nodes";
import { Etcd } from "../../remote/etcd";
import type { Kubernetes } from "../../remote/kubernetes";
import { allOf, until } from "../../remote/wait";
import type { Contender, Shape } from "../contender";
import { labSettings } from "../settings";
import { haproxyConfig } from "./files";
import { publishKubeadm } from "./images";
import { Installer, write } from "./installer";
import { awaitBoot, BareNetwork } from "./machines";

async function removeMember(through: MachineClient, name: string): Promise<void> {
  const read = (file: string) => through.run("common", [["cat", `/etc/kubernetes/pki/etcd/${file}`]]);
  const tls = {
    ca: await read("ca.crt"),
    cert: await read("healthcheck-client.crt"),
    key: await read("healthcheck-client.key"),
  };
  const etcd = new Etcd(etcdClientUrl(through.machine.address), tls);
  await until("etcd did not let the member go", 120, async () => {
    const member = (await etcd.members()).find((candidate) => candidate.name === name);
    if (member) await etcd.remove(member.ID);
  });
}

export async function kubeadm(shape: Shape): Promise<Contender> {
  const { config } = labSettings(shape);
  const pki = await createPki();
  const network = new BareNetwork(config, pki.ssh);
  const [oldest, newest] = [await publishKubeadm(shape.version), await publishKubeadm(versions.kubernetes)];
  const installerFor = (version: string, endpoint: Endpoint) => {
    const cluster = {
      ...config,
      id: "",
      sshKeys: [],
      name: "kubeadm",
      region: "local",
      endpoint,
      hasController: false,
    };
    const settings = {
      name: "",
      cluster,
      release: labSettings({ ...shape, version }).release,
      extraArgs: {},
      labels: {},
      taints: [],
    };
    return new Installer(settings, version === shape.version ? oldest : newest, pki);
  };

  let api: Kubernetes,
    installer: Installer,
    balancer: MachineClient,
    masters: MachineClient[],
    minions: MachineClient[];
  const balance = () => {
    const file = write("/etc/haproxy/haproxy.cfg", haproxyConfig(masters.map(({ machine }) => machine)));
    return balancer.run("common", [file, ["systemctl", "reload-or-restart", "haproxy"]]);
  };
  const join = async (client: MachineClient, after: Promise<unknown>) => {
    await Promise.all([after, installer.prepare(client)]);
    await installer.join(client);
    await installer.startFlannel(client, api);
  };

  return {
    async create() {
      await network.create();
      const start = (role: Role, length: number) =>
        allOf(Array.from({ length }, (_, slot) => network.start(role, slot)));
      [balancer, masters, minions] = await Promise.all([
        network.start("balancer", 0),
        start("master", shape.masters),
        start("minion", shape.minions),
      ]);
      installer = installerFor(shape.version, balancer.machine);
      const [first, ...joiners] = [...masters, ...minions] as [MachineClient, ...MachineClient[]];
      const founding = Promise.all([installer.prepare(first), awaitBoot(balancer).then(balance)]).then(async () => {
        api = await installer.init(first);
      });
      await allOf([
        founding.then(() => installer.startFlannel(first, api)),
        ...joiners.map((client) => join(client, founding)),
      ]);
    },

    async upgrade(version) {
      const next = installerFor(version, balancer.machine);
      const [all, nodes] = [[...masters, ...minions], new Nodes(api, next.settings.cluster)];
      await allOf(all.map((client) => next.download(client).then(() => next.pull(client))));
      for (const client of all) {
        const { name } = client.machine;
        await next.upgrade(client, client === all[0]);
        await nodes.drain(name);
        await next.upgradeKubelet(client);
        await until(`${name} did not come back`, 180, async () => {
          const path = `/api/v1/nodes/${name}`;
          if ((await api.get<Node>(path)).status.nodeInfo.kubeletVersion !== `v${version}`)
            throw new Error("it is old");
          await api.patch(path, { spec: { unschedulable: false } });
        });
        await nodes.awaitReady(name);
      }
    },

    async replaceFirstMaster() {
      const [{ machine: dead }, ...others] = masters as [MachineClient, MachineClient];
      const fresh = await network.start("master", masters.length);
      masters = [fresh, ...others];
      const nodes = new Nodes(api, installer.settings.cluster);
      await join(fresh, Promise.all([removeMember(others[0], dead.name), nodes.delete(dead.name)]));
      await balance();
    },

    look: () => Promise.resolve({ api, masters: masters.map(({ machine }) => machine) }),
    remove: () => network.delete(),
  };
}
