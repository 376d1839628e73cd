// Touches no machine, so it succeeds even in a run that then fails. Pulumi sees a reverted change as no change, and
// would delete half-joined masters without asking the pool; the revision makes the revert a change of its own.
import { randomBytes } from "node:crypto";
import type { Machine, PoolSettings, Roster } from "../../model/cluster";
import { type Provider, updateIfChanged } from "./provider";

export type RosterOut = Pick<Roster, "owner" | "revision" | "former">;

/** Enough for several unfinished rolls of the largest pool. */
const formerKept = 36;

export const provider: Provider<{ machines: Machine[]; settings: PoolSettings }, RosterOut> = {
  diff: updateIfChanged,
  create: () => Promise.resolve({ out: { owner: randomBytes(8).toString("hex"), revision: 1, former: [] } }),
  update({ machines, out }, news) {
    const former = [...machines, ...out.former].filter(
      ({ name, role }) => role !== "minion" && !news.machines.some((machine) => machine.name === name),
    );
    return Promise.resolve({ out: { ...out, revision: out.revision + 1, former: former.slice(0, formerKept) } });
  },
};
