// Says in preview what a pool will do. It plans from the facts last recorded in state, and dials nothing.
import { isDeepStrictEqual } from "node:util";
import type { Context } from "../../../fragments/services/parts";
import type { Machine, PoolSettings, Roster } from "../../../model/cluster";
import { messageOf } from "../../../model/errors";
import { nodeSettingsOf } from "../../../model/node";
import { describePlan, type MachineState, type NodeState, type Plan } from "../../../model/plan/steps";
import type { Service } from "../../../model/service";
import { isKnown, type State } from "../provider";
import { foreseeRelease } from "../release";
import { parseFacts } from "./facts";
import { type PoolInputs, type PoolOut, stateOf } from "./pool";

const mostLines = 60;

export interface Foreseen<Settings extends PoolSettings> {
  roster: Roster<Settings>;
  machines: MachineState[];
  nodes: NodeState[];
}

/** A machine that is yet to be made has no name or address, so it is given a stand-in. */
function foreseeMachine(machine: Machine, before: Machine[]): Machine {
  if (isKnown(machine)) return machine;
  const name = `new ${machine.role} ${machine.slot}`;
  return before.find((old) => old.name === machine.name) ?? { ...machine, name, address: name, zone: name };
}

function foresee<Settings extends PoolSettings>(
  state: State<PoolInputs<Settings>, PoolOut>,
  news: PoolInputs<Settings>,
  servicesOf: (context: Context<Settings>) => Service[],
): Foreseen<Settings> | undefined {
  const { seen } = state.out;
  const release = foreseeRelease(news.releaseInputs, news.settings.release, state.settings.release);
  const settings = { ...news.settings, release };
  if (!seen || !isKnown(settings)) return undefined;

  const roster = {
    ...state.roster,
    settings,
    machines: news.machines.map((machine) => foreseeMachine(machine, state.machines)),
  };
  const blank = { ...parseFacts(""), ...Object.values(seen.facts)[0], services: {}, hasEtcdData: false, marker: "" };
  const machines = roster.machines.map((machine) => {
    const facts = seen.facts[machine.name] ?? blank;
    return stateOf(machine, facts, servicesOf({ machine, facts, roster, ...news.secrets }));
  });
  const relabelled = (name: string) =>
    roster.machines.some(
      (machine) =>
        machine.name === name &&
        !isDeepStrictEqual(
          nodeSettingsOf(machine, roster),
          nodeSettingsOf(machine, { ...roster, settings: state.settings }),
        ),
    );
  return {
    roster,
    machines,
    nodes: seen.nodes.map((node) => ({ ...node, settled: node.settled && !relabelled(node.name) })),
  };
}

function extraMachines(before: Machine[], after: Machine[]): string[] {
  const replaced = before.filter((old) =>
    after.some(({ role, slot, name }) => role === old.role && slot === old.slot && name !== old.name),
  );
  if (replaced.length === 0) return [];
  const advice = replaced.length > 1 ? " If there is no room for that many, `flotilla roll` does a few at a time." : "";
  return [
    `This needs ${replaced.length} extra machine${replaced.length > 1 ? "s" : ""} until the old ones are deleted.${advice}`,
  ];
}

export function printForecast<Settings extends PoolSettings>(
  state: State<PoolInputs<Settings>, PoolOut>,
  news: PoolInputs<Settings>,
  servicesOf: (context: Context<Settings>) => Service[],
  plan: (foreseen: Foreseen<Settings>) => Plan,
): void {
  // In `up` a changed roster is known by now, and the steps are printed as they run.
  if (isKnown(news.roster) && news.roster.revision !== state.roster.revision) return;
  const forecast = (): string[] => {
    try {
      const foreseen = foresee(state, news, servicesOf);
      if (!foreseen) return [...state.out.outstanding, "The plan will be made from what `up` finds."];
      const lines = describePlan(plan(foreseen));
      const more = lines.length > mostLines ? [`and ${lines.length - mostLines} more`] : [];
      return [...lines.slice(0, mostLines), ...more, ...extraMachines(state.machines, foreseen.roster.machines)];
    } catch (error) {
      return [messageOf(error)];
    }
  };
  const { name, cluster } = state.settings;
  const lines = forecast().map((line) => `  ${line}`);
  if (lines.length > 0) console.log([`Plan for the pool "${name}" of ${cluster.name}:`, ...lines].join("\n"));
}
