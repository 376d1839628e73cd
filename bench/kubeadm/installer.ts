import { randomBytes } from "node:crypto";
import { containerd } from "../../fragments/services/containerd";
import { host } from "../../fragments/services/host";
import { flannel } from "../../fragments/services/pod-network";
import { apiOf } from "../../lab/stack";
import { archivePrograms, type ArtifactName } from "../../model/artifacts";
import type { Pki, PoolSettings } from "../../model/cluster";
import type { Node } from "../../model/node";
import { type Artifact } from "../../model/release";
import type { Service } from "../../model/service";
import { configureCalls } from "../../providers/dynamic/pool/configure";
import { parseFacts } from "../../providers/dynamic/pool/facts";
import type { MachineClient } from "../../providers/dynamic/pool/machine-client";
import type { Kubernetes } from "../../remote/kubernetes";
import type { Call } from "../../remote/shell";
import { allOf, until } from "../../remote/wait";
import { flannelAccess, initConfig, joinConfig, kubeletUnit } from "./files";
import { tags } from "./images";
import { awaitBoot } from "./machines";

export const write = (path: string, content: string): Call => ["put_file", path, "root", 644, content];

/** One version of kubeadm, and its work on one machine at a time. */
export class Installer {
  private readonly secrets = {
    token: `bench0.${randomBytes(8).toString("hex")}`,
    certificateKey: randomBytes(32).toString("hex"),
  };

  constructor(
    readonly settings: PoolSettings,
    private readonly kubeadm: Artifact,
    private readonly pki: Pki,
  ) {}

  private async start(client: MachineClient, ...renderers: (typeof host)[]): Promise<void> {
    const { settings, pki } = this;
    const facts = parseFacts("container systemd-nspawn");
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

  async download(client: MachineClient): Promise<void> {
    const names: ArtifactName[] = ["kubelet", "containerd", "runc", "cni-plugins", "flannel"];
    const { artifacts } = this.settings.release;
    const fetch = (name: string, { sha256, urls }: Artifact, members: readonly string[] = []): Call => [
      "fetch",
      name,
      sha256,
      members.join(" "),
      ...urls,
    ];
    const fetches = names.map((name) => fetch(name, artifacts[name] as Artifact, archivePrograms[name]));
    await client.run("download", [...fetches, fetch("kubeadm", this.kubeadm), ["await_downloads"]], 300);
    await client.run("service", [["put_program", "/usr/local/bin/kubeadm", this.kubeadm.sha256, "kubeadm"]]);
  }

  private get putKubelet(): Call {
    return ["put_program", "/usr/local/bin/kubelet", this.settings.release.artifacts.kubelet?.sha256 ?? "", "kubelet"];
  }

  async prepare(client: MachineClient): Promise<void> {
    await awaitBoot(client);
    await this.download(client);
    await this.start(client, host, containerd);
    await client.run("service", [this.putKubelet, write("/etc/systemd/system/kubelet.service", kubeletUnit)]);
    await this.pull(client);
  }

  /** etcd stays as it is, as it does for Flotilla. kubeadm knows no CoreDNS as new as the lab's. */
  async upgrade(client: MachineClient, isFirst: boolean): Promise<void> {
    const how = isFirst ? ["apply", `v${this.settings.release.versions.kubernetes}`, "--yes"] : ["node"];
    const ignored = "--ignore-preflight-errors=SystemVerification,CoreDNSUnsupportedPlugins,CoreDNSMigration";
    const leftAlone = ["--etcd-upgrade=false", "--skip-phases=addon/coredns"];
    await client.run("common", [["kubeadm", "upgrade", ...how, ...leftAlone, ignored]], 900);
  }

  async upgradeKubelet(client: MachineClient): Promise<void> {
    await client.run("service", [this.putKubelet, ["systemctl", "restart", "kubelet"]]);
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
