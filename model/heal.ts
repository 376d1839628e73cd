// Decides what `flotilla heal` does about the machines that it finds unwell.
import { type Role, withRole } from "./cluster";

export interface Health {
  name: string;
  role: Role;
  /** Whether this host can log in to it. */
  reachable: boolean;
  /** Its services that are not running. */
  stopped: string[];
  /** What the rest of the cluster finds wrong with it, and the services to suspect. */
  complaint?: { reason: string; services: string[] };
}

/** What `heal` remembers between runs. It is kept in the cluster, so that any checkout can carry on. */
export interface Ledger {
  lastRun?: string;
  /** Since when each machine has been unwell, and whether its services have been restarted since. */
  unwell: Record<string, { since: string; restarted: boolean }>;
  /** Repairs begun since the last one that succeeded. */
  attempts?: { count: number; lastAt: string; slots: string[] };
  /** A machine that `flotilla reboot` is working on. */
  maintenance?: { machine: string; until: string };
}

export interface Verdict {
  unwell: Ledger["unwell"];
  restart: { name: string; services: string[] }[];
  replace: string[];
  notes: string[];
  /** Why nothing may be done. */
  halt?: string;
}

/** A machine that only this host cannot reach is well. */
export const isWell = ({ stopped, complaint }: Health): boolean => stopped.length === 0 && !complaint;

export function describeHealth({ reachable, stopped, complaint }: Health): string {
  const parts = [
    !reachable && "no answer over SSH",
    stopped.length > 0 && `not running: ${stopped.join(", ")}`,
    complaint?.reason,
  ];
  return parts.filter(Boolean).join("; ") || "ok";
}

/** When the next repair may start: 5 minutes after the first failure, and twice as long after each, up to 6 hours. */
export function nextAttempt({ attempts }: Ledger): Date {
  if (!attempts) return new Date(0);
  return new Date(Date.parse(attempts.lastAt) + Math.min(5 * 2 ** (attempts.count - 1), 360) * 60_000);
}

export function judge(
  { machines, endpointWorks }: { machines: Health[]; endpointWorks: boolean },
  ledger: Ledger,
  graceSeconds: number,
  now: Date,
): Verdict {
  const inMaintenance = ({ name }: Health) =>
    ledger.maintenance?.machine === name && new Date(ledger.maintenance.until) > now;
  const ill = machines.filter((machine) => !isWell(machine) && !inMaintenance(machine));
  const verdict: Verdict = { unwell: {}, restart: [], replace: [], notes: [] };
  // The clocks start again afterwards, so that machines are not replaced for a fault that was never theirs.
  if (ill.length > machines.length / 2 && ill.length > 1) {
    return {
      ...verdict,
      halt: `${ill.length} of ${machines.length} machines look down, which points to a fault that they share`,
    };
  }

  // Minions report through the endpoint, so a fault there makes every one of them look down.
  const [minions, illMinions] = [withRole(machines, "minion"), withRole(ill, "minion")];
  const isShared = !endpointWorks || (illMinions.length > 1 && illMinions.length > minions.length / 2);
  const excused = illMinions.filter(({ stopped }) => isShared && stopped.length === 0);
  if (excused.length > 0)
    verdict.notes.push(
      `${excused.length} of ${minions.length} minions look down for a reason that they share, and are left alone`,
    );

  const due: Health[] = [];
  for (const machine of ill.filter((candidate) => !excused.includes(candidate))) {
    const { name, reachable, stopped, complaint } = machine;
    const { since, restarted } = ledger.unwell[name] ?? { since: now.toISOString(), restarted: false };
    verdict.unwell[name] = { since, restarted: restarted || reachable };
    const left = Math.ceil(graceSeconds - (now.getTime() - Date.parse(since)) / 1000);
    if (reachable && !restarted)
      verdict.restart.push({ name, services: stopped.length > 0 ? stopped : (complaint?.services ?? []) });
    else if (left > 0)
      verdict.notes.push(`${name} is unwell (${describeHealth(machine)}), and has ${left} s to recover`);
    else due.push(machine);
  }

  // The masters' pool changes only when every machine that stays in it can be reached.
  const blocker = machines.find((machine) => machine.role !== "minion" && !machine.reachable && !due.includes(machine));
  for (const { name, role } of due) {
    if (role === "minion" || !blocker) verdict.replace.push(name);
    else verdict.notes.push(`${name} is not replaced yet, since ${blocker.name} cannot be reached`);
  }
  for (const { name } of machines.filter(inMaintenance))
    verdict.notes.push(`${name} is being rebooted, and is left alone`);
  return verdict;
}
