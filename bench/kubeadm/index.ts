// kubeadm, scripted to be as quick as it can: every machine prepares at once, images are pulled while the first
// master starts, and all other nodes join side by side. Downloads, containerd and flannel are Flotilla's own.
import { randomBytes } from "node:crypto";
import { containerd } from "../../fragments/services/containerd";
import { host } from "../../fragments/services/host";
import { flannel } from "../../fragments/services/pod-network";
import { apiOf } from "../../lab/stack";
import { archivePrograms, type ArtifactName } from "../../model/artifacts";
import type { Pki, PoolSettings } from "../../model/cluster";
import type { Node } from "../../model/node";
import { type Artifact, imageOf } from "../../model/release";
import type { Service } from "../../model/service";
import { cloudOf } from "../../providers/clouds";
import { createPki } from "../../providers/dynamic/pki";
import { configureCalls } from "../../providers/dynamic/pool/configure";
import { parseFacts } from "../../providers/dynamic/pool/facts";
import type { MachineClient } from "../../providers/dynamic/pool/machine-client";
import type { Kubernetes } from "../../remote/kubernetes";
import type { Call } from "../../remote/shell";
import { allOf, until } from "../../remote/wait";
import { awaitService } from "../end-condition";
import { labSettings, type Shape } from "../shape";
import { flannelAccess, haproxyConfig, initConfig, joinConfig, kubeletUnit } from "./files";
import { publishKubeadm, tags } from "./images";
import { awaitBoot, BareNetwork } from "./machines";

const write = (path: string, content: string): Call => ["put_file", path, "root", 644, content];

class Installer {
  private readonly secrets = {
    token: `bench0.${randomBytes(8).toString("hex")}`,
    certificateKey: randomBytes(32).toString("hex"),
  };

  constructor(
    private readonly settings: PoolSettings,
    private readonly kubeadm: Artifact,
    private readonly pki: Pki,
  ) {}

  private async start(client: MachineClient, ...renderers: (typeof host)[]): Promise<void> {
    const { settings, pki } = this;
    const facts = parseFacts("");
    const context = {
      machine: client.machine,
      facts,
      pki,
      roster: { owner: "", revision: 0, machines: [], former: [], settings },
    };
    const wanted = renderers.map((render) => render(context));
    const changes = wanted.map(({ name }) => ({ service: name, action: "install" as const, reason: "" }));
    await client.run("service", await configureCalls({ changes, wanted, facts, pki, seconds: 180 }), 300);
  }

  async prepare(client: MachineClient): Promise<void> {
    const names: ArtifactName[] = ["kubelet", "containerd", "runc", "cni-plugins", "flannel"];
    const { artifacts } = this.settings.release;
    const fetch = (name: string, { sha256, urls }: Artifact, members: readonly string[] = []): Call => [
      "fetch",
      name,
      sha256,
      members.join(" "),
      ...urls,
    ];
    await awaitBoot(client);
    const fetches = names.map((name) => fetch(name, artifacts[name] as Artifact, archivePrograms[name]));
    await client.run("download", [...fetches, fetch("kubeadm", this.kubeadm), ["await_downloads"]], 300);
    await this.start(client, host, containerd);
    await client.run("service", [
      ["put_program", "/usr/local/bin/kubelet", artifacts.kubelet?.sha256 ?? "", "kubelet"],
      ["put_program", "/usr/local/bin/kubeadm", this.kubeadm.sha256, "kubeadm"],
      write("/etc/systemd/system/kubelet.service", kubeletUnit),
    ]);
  }

  async pull(client: MachineClient): Promise<void> {
    const { registries, versions } = this.settings.release;
    const [programs, others] =
      client.machine.role === "master"
        ? [["apiserver", "controller-manager", "scheduler", "proxy"], [`etcd:${tags.etcd}`]]
        : [["proxy"], []];
    const images = [...programs.map((name) => `kube-${name}:v${versions.kubernetes}`), ...others];
    const pull = ["ctr", "--namespace", "k8s.io", "images", "pull", "--plain-http"] as const;
    await allOf(
      images.map((image) => client.run("common", [[...pull, `${new URL(registries[0] ?? "").host}/${image}`]], 300)),
    );
  }

  async init(client: MachineClient): Promise<Kubernetes> {
    const init = ["kubeadm", "init", "--config", "/root/kubeadm.yaml", "--upload-certs"] as const;
    await client.run("common", [write("/root/kubeadm.yaml", initConfig(this.settings, this.secrets)), init], 600);
    const api = apiOf(await client.run("common", [["cat", "/etc/kubernetes/admin.conf"]]));
    await until("flannel's role was not accepted", 60, () => api.apply(flannelAccess));
    return api;
  }

  async join(client: MachineClient): Promise<void> {
    const config = joinConfig(this.settings, this.secrets, client.machine);
    await client.run(
      "common",
      [write("/root/kubeadm.yaml", config), ["kubeadm", "join", "--config", "/root/kubeadm.yaml"]],
      600,
    );
  }

  async startFlannel(client: MachineClient, api: Kubernetes): Promise<void> {
    await until("its Node got no subnet", 180, async () => {
      if (!(await api.get<Node>(`/api/v1/nodes/${client.machine.name}`)).spec.podCIDR) throw new Error("not yet");
    });
    const borrowing = (service: Service): Service => {
      const kubeconfig = (content: string) =>
        content.replace("/etc/kubernetes/flannel/kubeconfig", "/etc/kubernetes/kubelet.conf");
      return {
        ...service,
        certificates: [],
        files: service.files.map((file) => ({ ...file, content: kubeconfig(file.content) })),
      };
    };
    await this.start(client, (context) => borrowing(flannel(context)));
  }
}

/** Seconds from no machines to the end condition. */
export async function createWithKubeadm(shape: Shape): Promise<number> {
  const { config, release } = labSettings(shape);
  const [kubeadm, pki] = [await publishKubeadm(release.versions.kubernetes), await createPki()];
  const network = new BareNetwork(config, pki.ssh);
  try {
    const started = performance.now();
    await network.create();
    const starting = (role: "master" | "minion", length: number) =>
      allOf(Array.from({ length }, (_, slot) => network.start(role, slot)));
    const [balancer, masters, minions] = await Promise.all([
      network.start("balancer", 0),
      starting("master", shape.masters),
      starting("minion", shape.minions),
    ]);
    const [first, ...joiners] = [...masters, ...minions];
    if (!first) throw new Error("there is no master");

    const cluster = {
      ...config,
      id: "",
      name: "kubeadm",
      region: "local",
      endpoint: balancer.machine,
      overrides: cloudOf(config).overrides ?? {},
    };
    const installer = new Installer(
      { name: "", cluster, release, extraArgs: {}, labels: {}, taints: [] },
      kubeadm,
      pki,
    );
    const ready = (client: MachineClient) => installer.prepare(client).then(() => installer.pull(client));
    const haproxy = write("/etc/haproxy/haproxy.cfg", haproxyConfig(masters.map(({ machine }) => machine)));
    const balancing = awaitBoot(balancer).then(() =>
      balancer.run("common", [haproxy, ["systemctl", "restart", "haproxy"]]),
    );
    const founding = Promise.all([ready(first), balancing]).then(() => installer.init(first));
    await allOf([
      founding.then((api) => installer.startFlannel(first, api)),
      ...joiners.map(async (client) => {
        const [api] = await Promise.all([founding, ready(client)]);
        await installer.join(client);
        await installer.startFlannel(client, api);
      }),
    ]);
    await awaitService(await founding, imageOf(release, "busybox"), shape.minions);
    return (performance.now() - started) / 1000;
  } finally {
    await network.delete();
  }
}
