import { setTimeout } from "node:timers/promises";
import { masterPoolServices } from "../../../fragments/services";
import { apiUrl, etcdPeerUrl } from "../../../model/addresses";
import { balancersOf, type Machine, type MasterSettings, withRole } from "../../../model/cluster";
import { refuse } from "../../../model/errors";
import { backupTimer } from "../../../model/names";
import { planRestore, withSnapshot } from "../../../model/plan/restore";
import { type MastersState, planMasters } from "../../../model/plan/masters";
import type { Member, Plan, Step } from "../../../model/plan/steps";
import { requireUpgradable } from "../../../model/release";
import { https } from "../../../remote/https";
import type { Call } from "../../../remote/shell";
import { allOf, until } from "../../../remote/wait";
import { restoreOf } from "../requests";
import { connectApi } from "./api";
import { MachineClient } from "./machine-client";
import { manifestWork } from "./manifests";
import { Members } from "./members";
import { Pool, type PoolInputs } from "./pool";
import { inheritSnapshots, stageSnapshot } from "./snapshots";

export type MastersInputs = PoolInputs<MasterSettings>;

/** In the order to stop them: the address moves first, and the API server, which is graceful, goes last. */
const leaverServices = [
  "keepalived",
  "haproxy",
  "kubelet",
  "kube-scheduler",
  "kube-controller-manager",
  "kube-apiserver",
];

/** Masters and balancers are one pool, so that HAProxy's steps and etcd's can interleave. */
export class Masters extends Pool<MasterSettings> {
  private readonly masters = withRole(this.roster.machines, "master");
  private readonly initialCluster = this.masters
    .map(({ name, address }) => `${name}=${etcdPeerUrl(address)}`)
    .join(",");
  private readonly seconds = this.roster.settings.cluster.timeouts.service;
  private readonly members = new Members(
    () => this.machine(this.masters[0]?.name ?? "").client,
    this.pki,
    this.seconds,
  );
  private creating = false;
  /** Machines that have left since the last successful run. Stopping them is a courtesy, done once. */
  private retiring: string[] = [];
  private readonly restore = restoreOf(this.roster.settings.cluster.name);
  private restored = false;
  private hasSnapshot = false;

  static async of(inputs: MastersInputs, last?: MastersInputs): Promise<Masters> {
    const pool = new Masters(inputs, await connectApi(inputs.settings.cluster, inputs.secrets.pki));
    const isNews = (name: string) => !last?.roster.former.some((machine) => machine.name === name);
    pool.creating = !last;
    pool.retiring = inputs.roster.former.map(({ name }) => name).filter(isNews);
    // With no unfinished run in between, it is known which leavers have run HAProxy.
    const balancing =
      last?.roster.revision === inputs.roster.revision - 1 && !pool.restore ? balancersOf(last) : undefined;
    if (balancing) pool.retiring = pool.retiring.filter((name) => balancing.some((machine) => machine.name === name));
    return pool;
  }

  protected servicesOf = masterPoolServices;

  protected isNamedToLeave = () => false;

  protected async plan(patience: number): Promise<Plan> {
    const machines = await this.observeMachines(patience);
    const remedy = "Start them, or use `flotilla replace`";
    refuse(`Nothing was changed, since some of the pool's machines cannot be reached. ${remedy}`, [
      ...this.unreachable.values(),
    ]);
    for (const { facts } of this.observed.values()) {
      const [kubernetes, etcd] = ["kube-apiserver", "etcd"].map((service) => facts.services[service]?.record?.version);
      requireUpgradable({ kubernetes, etcd }, this.roster.settings.release.versions);
    }
    if (this.restore && !this.restored) return planRestore(machines, this.retiring);

    const members = await this.observeMembers(patience / 2);
    const hasLeavers = members.some(({ name, healthy }) => healthy && !this.observed.has(name));
    const mayServe = members.length > 0 && (hasLeavers || this.running("kube-apiserver").length > 0);
    const api = mayServe ? await this.observeApi(patience / 2) : undefined;
    const { creating, retiring } = this;
    const flannel = this.roster.settings.cluster.network.cni === "flannel";
    const plan = planMasters({ creating, machines, members, api, flannel, retiring });
    this.seen = api && { members, nodes: api.nodes };
    return this.hasSnapshot ? plan : withSnapshot(plan, this.running(backupTimer)[0]?.name);
  }

  private running(service: string) {
    return this.masters.filter(({ name }) => this.machine(name).facts.services[service]?.active);
  }

  /** An election takes a moment, so a member that runs is given time to answer before it is judged. */
  private async observeMembers(patience: number): Promise<Member[]> {
    const running = this.running("etcd").map(({ address }) => address);
    const former = withRole(this.roster.former, "master").map(({ address }) => address);
    let members: Member[] = [];
    const look = async () => {
      members = await this.members.observe(running, former);
      const silent = members.some(({ address, healthy, learner }) => running.includes(address) && !healthy && !learner);
      if (silent || (members.length === 0 && running.length + former.length > 0)) throw new Error("a member is silent");
    };
    await until("etcd did not answer", patience, look).catch(() => undefined);
    return members;
  }

  private observeApi(patience: number): Promise<MastersState["api"]> {
    return until("The API did not answer", patience, async () => {
      // A backup that is restored into an empty stack holds Nodes that no pool of this stack owns.
      const ofEveryPool = this.creating && this.restored;
      const [nodes, work] = await Promise.all([this.observeNodes(ofEveryPool), manifestWork(this.api, this.roster)]);
      return { nodes, manifestsCurrent: work.length === 0 };
    }).catch(() => undefined);
  }

  private async runEtcd(name: string, call: Call): Promise<void> {
    await this.machine(name).client.run("etcd", [["lock"], call]);
  }

  private stop(name: string, services: string[]): Promise<void> {
    return this.machine(name).client.stepDown(this.roster.settings.cluster, services);
  }

  private async startEtcd(name: string, state: "new" | "existing", initialCluster: string): Promise<void> {
    await this.runEtcd(name, ["set_initial_cluster", state, initialCluster]);
    await this.configure(name, [{ service: "etcd", action: "install", reason: "it joins" }]);
  }

  private async awaitMasters(except: string): Promise<void> {
    const others = this.masters.filter(({ name }) => name !== except);
    const isReady = ({ name, address }: { name: string; address: string }) =>
      until(`the API server of ${name} was not ready`, this.seconds, () =>
        https(`${apiUrl(address)}/readyz`, { tls: this.api.tls, dial: this.machine(name).client.dial }),
      );
    await allOf(others.map(isReady));
  }

  private async retire(name: string, services = leaverServices): Promise<void> {
    this.retiring = this.retiring.filter((other) => other !== name);
    const machine = this.roster.former.find((former) => former.name === name);
    if (!machine) return;
    const client = new MachineClient(machine, this.pki.ssh);
    // A leaver may well be dead, and is not waited for.
    const isAlive = await Promise.race([
      client.run("common", [["true"]]).then(
        () => true,
        () => false,
      ),
      setTimeout(2000, false),
    ]);
    if (isAlive) await client.stepDown(this.roster.settings.cluster, services).catch(() => undefined);
  }

  private async join(name: string): Promise<void> {
    const { client } = this.machine(name);
    await this.startEtcd(name, "existing", await this.members.addLearner(client.machine));
    await this.members.promote(client.machine);
    const isDonor = (machine: Machine) =>
      machine.name !== name && this.seen?.members.some((member) => member.name === machine.name && member.healthy);
    const donors = [...this.masters, ...this.roster.former].filter(isDonor);
    await inheritSnapshots(
      client,
      donors.map((donor) => new MachineClient(donor, this.pki.ssh)),
    );
  }

  protected override async perform(next: Step): Promise<void> {
    const name = next.machine;
    switch (next.kind) {
      case "stop":
        return this.stop(name, next.services);
      case "resetEtcd":
        await this.stop(name, ["kube-apiserver", "etcd"]);
        return this.runEtcd(name, ["set_etcd_data_aside"]);
      case "foundEtcd":
        return this.startEtcd(name, "new", this.initialCluster);
      case "joinEtcd":
        return this.join(name);
      case "snapshot":
        this.hasSnapshot = true;
        return void (await this.machine(name).client.run("service", [["take_snapshot"]], 1800));
      case "stageSnapshot":
        return stageSnapshot(
          this.machine(name).client,
          this.restore?.snapshot ?? "",
          this.roster.settings,
          this.initialCluster,
        );
      case "adoptSnapshot":
        this.restored = true;
        return this.runEtcd(name, ["adopt_snapshot"]);
      case "leaveEtcd":
        return this.members.remove(
          next.member,
          this.masters.map(({ address }) => address),
        );
      case "mark":
        return this.runEtcd(name, ["mark_initialised", this.roster.settings.cluster.id]);
      case "awaitMasters":
        return this.awaitMasters(name);
      case "applyManifests":
        return until(`the API at ${this.api.url} did not take them`, this.seconds, async () => {
          for (const work of await manifestWork(this.api, this.roster)) await work();
        });
      case "retire":
        return this.retire(name, next.services);
      default:
        return super.perform(next);
    }
  }
}
