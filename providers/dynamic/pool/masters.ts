import { masterPoolServices } from "../../../fragments/services";
import { apiUrl, etcdPeerUrl } from "../../../model/addresses";
import { type MasterSettings, withRole } from "../../../model/cluster";
import { refuse } from "../../../model/errors";
import { type MastersState, planMasters } from "../../../model/plan/masters";
import type { Member, Plan, Step } from "../../../model/plan/steps";
import { https } from "../../../remote/https";
import type { Call } from "../../../remote/shell";
import { allOf, until } from "../../../remote/wait";
import type { Provider } from "../provider";
import { connectApi } from "./api";
import { MachineClient } from "./machine-client";
import { outdatedManifests } from "./manifests";
import { Members } from "./members";
import { diffPool, Pool, type PoolInputs, type PoolOut } from "./pool";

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
class Masters extends Pool<MasterSettings> {
  private readonly masters = withRole(this.roster.machines, "master");
  private readonly seconds = this.roster.settings.cluster.timeouts.service;
  private readonly members = new Members(
    () => this.machine(this.masters[0]?.name ?? "").client,
    this.pki,
    this.seconds,
  );
  private creating = false;
  /** Balancers that have left since the last successful run. Stopping them is a courtesy, done once. */
  private retiring: string[] = [];

  static async of(inputs: MastersInputs, last?: MastersInputs): Promise<Masters> {
    const pool = new Masters(inputs, await connectApi(inputs.settings.cluster, inputs.secrets.pki));
    const isNews = ({ name }: { name: string }) => !last?.roster.former.some((machine) => machine.name === name);
    pool.creating = !last;
    pool.retiring = withRole(inputs.roster.former, "balancer")
      .filter(isNews)
      .map(({ name }) => name);
    return pool;
  }

  protected servicesOf = masterPoolServices;

  protected isNamedToLeave = () => false;

  protected async plan(patience: number): Promise<Plan> {
    const machines = await this.observeMachines(patience);
    const remedy = "Start them, or run `pulumi up --refresh` if they are gone";
    refuse(`Nothing was changed, since some of the pool's machines cannot be reached. ${remedy}`, [
      ...this.unreachable.values(),
    ]);
    const [members, api] = await Promise.all([this.observeMembers(patience / 2), this.observeApi(patience / 2)]);
    const flannel = this.roster.settings.cluster.network.cni === "flannel";
    return planMasters({ creating: this.creating, machines, members, api, flannel, retiring: this.retiring });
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

  private async observeApi(patience: number): Promise<MastersState["api"]> {
    if (this.running("kube-apiserver").length + this.roster.former.length === 0) return undefined;
    return until("The API did not answer", patience, async () => {
      const [nodes, outdated] = await Promise.all([this.observeNodes(), outdatedManifests(this.api, this.roster)]);
      return { nodes, manifestsCurrent: outdated.length === 0 };
    }).catch(() => undefined);
  }

  private async runEtcd(name: string, call: Call): Promise<void> {
    await this.machine(name).client.run("etcd", [["lock"], call]);
  }

  private async stop(client: MachineClient, services: string[]): Promise<void> {
    await client.run("service", [["lock"], ["stop_services", ...services]], this.seconds);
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

  private async retire(name: string): Promise<void> {
    this.retiring = this.retiring.filter((other) => other !== name);
    const machine = this.roster.former.find((former) => former.name === name);
    if (machine) await this.stop(new MachineClient(machine, this.pki.ssh), leaverServices).catch(() => undefined);
  }

  protected override async perform(next: Step): Promise<void> {
    const name = next.machine;
    switch (next.kind) {
      case "stop":
        return this.stop(this.machine(name).client, next.services);
      case "resetEtcd":
        await this.stop(this.machine(name).client, ["kube-apiserver", "etcd"]);
        return this.runEtcd(name, ["set_etcd_data_aside"]);
      case "foundEtcd":
        return this.startEtcd(
          name,
          "new",
          this.masters.map(({ name, address }) => `${name}=${etcdPeerUrl(address)}`).join(","),
        );
      case "joinEtcd": {
        const { machine } = this.machine(name).client;
        await this.startEtcd(name, "existing", await this.members.addLearner(machine));
        return this.members.promote(machine);
      }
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
          for (const object of await outdatedManifests(this.api, this.roster)) await this.api.apply(object);
        });
      case "retire":
        return this.retire(name);
      default:
        return super.perform(next);
    }
  }
}

// The pool is never replaced and never reads as gone, since its `create` is what may initialise etcd.
export const provider: Provider<MastersInputs, PoolOut> = {
  diff: diffPool,
  create: async (inputs) => ({ out: await (await Masters.of(inputs)).converge() }),
  update: async (state, news) => ({ out: await (await Masters.of(news, state)).converge() }),
  read: async (state) => ({ out: await (await Masters.of(state, state)).survey() }),
};
