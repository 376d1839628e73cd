import retry from "p-retry";
import { FlotillaError, messageOf } from "../model/errors";

/** A failure that waiting will not cure. */
export class FinalError extends FlotillaError {}

/** Repeats `attempt` until it succeeds. At the deadline, fails with `what` and the last reason. */
export async function until<Result>(what: string, seconds: number, attempt: () => Promise<Result>): Promise<Result> {
  try {
    return await retry(attempt, {
      retries: Infinity,
      maxRetryTime: seconds * 1000,
      minTimeout: 100,
      maxTimeout: 1000,
      factor: 1.05,
      shouldRetry: ({ error }) => !(error instanceof FinalError),
    });
  } catch (error) {
    if (error instanceof FinalError) throw error;
    throw new FlotillaError(`${what} within ${seconds} s: ${messageOf(error)}`, { cause: error });
  }
}

/** Like `Promise.all`, but lets every task end, and reports every failure. */
export async function allOf<Result>(tasks: readonly Promise<Result>[]): Promise<Result[]> {
  const outcomes = await Promise.allSettled(tasks);
  const failures = outcomes.flatMap((outcome) => (outcome.status === "rejected" ? [messageOf(outcome.reason)] : []));
  if (failures.length > 0) throw new FlotillaError([...new Set(failures)].join("\n"));
  return Promise.all(tasks);
}

/** Fails with what `giveUp` says, unless `work` ends in time. */
export function within<Result>(seconds: number, work: Promise<Result>, giveUp: () => string): Promise<Result> {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(() => reject(new FlotillaError(giveUp())), seconds * 1000);
    work.then(resolve, reject).finally(() => clearTimeout(timer));
  });
}
