// The loop that masters and minions share: observe, plan, apply, until there is nothing left to plan.
import limit from "p-limit";
import type { Context } from "../../../fragments/services/parts";
import type { Machine, Pki, PoolSecrets, PoolSettings, Roster } from "../../../model/cluster";
import { FlotillaError, messageOf, refuse } from "../../../model/errors";
import type { Facts } from "../../../model/facts";
import { type Node, nodePatch, nodeSettingsOf } from "../../../model/node";
import {
  describeStep,
  type MachineState,
  type Member,
  type NodeState,
  type Plan,
  type Step,
} from "../../../model/plan/steps";
import { type Change, changesOf, hasPassed, type Service } from "../../../model/service";
import type { Kubernetes } from "../../../remote/kubernetes";
import { allOf, until } from "../../../remote/wait";
import type { State } from "../provider";
import type { ReleaseInputs } from "../release";
import { requests, restoreOf } from "../requests";
import type { RosterOut } from "../roster";
import { configureCalls } from "./configure";
import { concurrency, MachineClient, requireFit, step } from "./machine-client";
import { Nodes } from "./nodes";

export interface PoolInputs<Settings extends PoolSettings> {
  machines: Machine[];
  settings: Settings;
  roster: RosterOut;
  /** For preview alone, in which a release that changes is not known yet. */
  releaseInputs: ReleaseInputs;
  secrets: PoolSecrets;
}

export interface PoolOut {
  /** How many runs have succeeded. */
  runs: number;
  /** What the last look found to be not as wanted. The next `up` acts on it even if no config has changed. */
  outstanding: string[];
  /** When the first of the machines' certificates is due for renewal. */
  renewAt?: string;
  /** What the last look found, if it saw everything. Preview plans from it. */
  seen?: { facts: Record<string, Facts>; nodes: NodeState[]; members: Member[] };
}

export function isDue({ out, settings }: State<PoolInputs<PoolSettings>, PoolOut>, changed: string[]): boolean {
  return (
    changed.length > 0 ||
    out.outstanding.length > 0 ||
    hasPassed(out.renewAt) ||
    restoreOf(settings.cluster.name) !== undefined
  );
}

export function stateOf({ name, role, address }: Machine, facts: Facts, wanted: Service[]): MachineState {
  const changes = changesOf(wanted, facts.services, new Date());
  return { name, role, address, changes, hasEtcdData: facts.hasEtcdData, marked: facts.marker !== "" };
}

interface Observed {
  client: MachineClient;
  facts: Facts;
  wanted: Service[];
}

const stepsOf = (plan: Plan) => plan.flat(2).map((planned) => `${planned.machine}: ${describeStep(planned)}`);

/** A plan may end where it needs fresh facts, but none needs this many. */
const mostRounds = 8;

export abstract class Pool<Settings extends PoolSettings> {
  protected readonly roster: Roster<Settings>;
  protected readonly pki: Pki;
  protected readonly nodes: Nodes;
  private readonly secrets: PoolSecrets;
  /** What the last plan was made from, beside the machines' facts. */
  protected seen?: Omit<NonNullable<PoolOut["seen"]>, "facts">;
  protected readonly observed = new Map<string, Observed>();
  /** Why each machine that could not be observed could not. */
  protected readonly unreachable = new Map<string, string>();

  constructor(
    { machines, settings, roster, secrets }: PoolInputs<Settings>,
    protected readonly api: Kubernetes,
  ) {
    this.roster = { ...roster, machines, settings };
    this.pki = secrets.pki;
    this.secrets = secrets;
    this.nodes = new Nodes(api, settings.cluster);
  }

  protected abstract servicesOf(context: Context<Settings>): Service[];

  /** Observes the pool, giving what does not answer `patience` seconds, and plans from what it finds. */
  protected abstract plan(patience: number): Promise<Plan>;

  /** Whether the user has asked for this very machine to go. */
  protected abstract isNamedToLeave(name: string): boolean;

  async converge(last?: PoolOut): Promise<PoolOut> {
    const inTurn = limit(concurrency);
    for (let round = 0; ; round++) {
      const plan = await this.plan(30);
      if (plan.length === 0) break;
      if (round === mostRounds) refuse("The pool does not settle. These steps keep coming back", stepsOf(plan));
      for (const stage of plan) {
        await allOf(
          stage.map((lane) =>
            inTurn(async () => {
              for (const next of lane) await step(next.machine, describeStep(next), () => this.perform(next));
            }),
          ),
        );
      }
    }
    const { generation } = this.pki;
    if (generation > 0) await this.nodes.reportKeys(this.roster.owner, [...this.observed.keys()], generation);
    return { runs: (last?.runs ?? 0) + 1, ...this.summary([]) };
  }

  /** Looks and changes nothing. It never fails, so that a broken cluster can still be refreshed and destroyed. */
  async survey({ runs, renewAt }: PoolOut): Promise<PoolOut> {
    const found = this.summary(await this.plan(0).then(stepsOf, (error: unknown) => [messageOf(error)]));
    return { runs, ...found, renewAt: found.renewAt ?? renewAt };
  }

  private summary(outstanding: string[]): Omit<PoolOut, "runs"> {
    // What changes by itself is left out, or every refresh would show a difference.
    const lasting = (facts: Facts) => ({ ...facts, bootId: "", lastSnapshot: "", lastCopy: "" });
    const facts = Object.fromEntries(
      this.roster.machines.flatMap(({ name }) =>
        this.observed.has(name) ? [[name, lasting(this.machine(name).facts)]] : [],
      ),
    );
    const records = [...this.observed.values()].flatMap(({ facts }) => Object.values(facts.services));
    return {
      outstanding: [...outstanding, ...this.unreachable.values()],
      renewAt: records.flatMap(({ record }) => record?.renewAt ?? []).sort()[0],
      seen: this.seen && this.unreachable.size === 0 ? { facts, ...this.seen } : undefined,
    };
  }

  protected async observeMachines(patience: number): Promise<MachineState[]> {
    const { roster, pki } = this;
    const observe = async (machine: Machine): Promise<MachineState[]> => {
      const { name } = machine;
      const client = new MachineClient(machine, pki.ssh);
      const facts = await until(`${name} did not answer`, patience, () => client.observe()).catch((error: unknown) => {
        this.unreachable.set(name, messageOf(error));
      });
      if (!facts) return [];
      requireFit(machine, facts, roster.settings);
      const wanted = this.servicesOf({ machine, facts, roster, ...this.secrets });
      this.observed.set(name, { client, facts, wanted });
      return [stateOf(machine, facts, wanted)];
    };
    this.observed.clear();
    const inTurn = limit(concurrency);
    const candidates = roster.machines.filter(({ name }) => !this.unreachable.has(name));
    return (await allOf(candidates.map((machine) => inTurn(observe, machine)))).flat();
  }

  protected async observeNodes(ofEveryPool = false): Promise<NodeState[]> {
    const nodeStateOf = (node: Node): NodeState => {
      const { name } = node.metadata;
      const found = this.observed.get(name);
      if (!found) return { name, settled: true, stale: false };
      const settled = !nodePatch(node, nodeSettingsOf(found.client.machine, this.roster));
      return { name, settled, stale: node.status.nodeInfo.machineID !== found.facts.machineId };
    };
    return (await this.nodes.ownedBy(ofEveryPool ? undefined : this.roster.owner)).map(nodeStateOf);
  }

  protected machine(name: string): Observed {
    const found = this.observed.get(name);
    if (!found) throw new Error(`${name} was not observed`);
    return found;
  }

  protected async configure(name: string, changes: Change[]): Promise<void> {
    const { client, facts, wanted } = this.machine(name);
    const seconds = this.roster.settings.cluster.timeouts.service;
    const calls = await configureCalls({ changes, wanted, facts, pki: this.pki, seconds });
    await client.run("service", calls, (changes.length + 1) * seconds);
  }

  private async checkVolumes(name: string): Promise<void> {
    const restore = restoreOf(this.roster.settings.cluster.name);
    const isGivenUp =
      this.isNamedToLeave(name) || requests().named?.includes(name) || (restore && !restore.known.includes(name));
    const claims = isGivenUp ? [] : await this.nodes.localClaims(name);
    if (claims.length === 0) return;
    throw new FlotillaError(
      `it holds the only copy of the volumes of ${claims.join(", ")}. Move the data and delete the claims or, ` +
        "to give the data up, name the machine: with `flotilla replace`, or by its slot in its group's `without`",
    );
  }

  protected async perform(next: Step): Promise<void> {
    const name = next.machine;
    switch (next.kind) {
      case "download":
        return this.machine(name).client.download(this.roster);
      case "configure":
        return this.configure(name, next.changes);
      case "settleNode":
        return this.nodes.settle(name, nodeSettingsOf(this.machine(name).client.machine, this.roster));
      case "awaitNode":
        return this.nodes.awaitReady(name);
      case "checkVolumes":
        return this.checkVolumes(name);
      case "drain":
        await this.nodes.drain(name);
        // A claim can bind to a leaver until it is cordoned, which may be long after the first check.
        return this.observed.has(name) ? undefined : this.checkVolumes(name);
      case "deleteNode":
        return this.nodes.delete(name);
      default:
        throw new Error(`this pool has no step ${next.kind}`);
    }
  }
}
