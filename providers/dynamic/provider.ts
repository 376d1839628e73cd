import { isDeepStrictEqual } from "node:util";

/** What a provider hands back. `secretOut`, like the input `secrets`, is encrypted in state. */
export interface Result<Out, SecretOut> {
  out: Out;
  secretOut?: SecretOut;
}

/** A resource's state: the inputs of its last successful change, and what came of it. */
export type State<Inputs, Out, SecretOut = undefined> = Inputs & { out: Out; secretOut: SecretOut };

export interface Provider<Inputs, Out, SecretOut = undefined> {
  /** Reasons to refuse these inputs. It runs in preview too, where any input may be unknown. */
  check?(news: Inputs, olds?: Inputs): string[];
  diff(state: State<Inputs, Out, SecretOut>, news: Inputs, changed: string[]): "keep" | "update" | "replace";
  create(inputs: Inputs): Promise<Result<Out, SecretOut>>;
  /** Without it, `create` runs again. */
  update?(state: State<Inputs, Out, SecretOut>, news: Inputs): Promise<Result<Out, SecretOut>>;
  /** Nothing means that the resource is gone. */
  read?(state: State<Inputs, Out, SecretOut>): Promise<Result<Out, SecretOut> | undefined>;
  delete?(state: State<Inputs, Out, SecretOut>): Promise<void>;
}

export function changedKeys(state: Record<string, unknown>, news: Record<string, unknown>): string[] {
  return Object.keys({ ...state, ...news }).filter(
    (key) => !["out", "secretOut", "__provider"].includes(key) && !isDeepStrictEqual(state[key], news[key]),
  );
}

export const updateIfChanged = (_state: unknown, _news: unknown, changed: string[]) =>
  changed.length > 0 ? "update" : "keep";

/** In preview, a value that is not known yet arrives as this text, whatever its type. */
const unknownValue = "04da6b54-80e4-46f7-96ec-b56ff0331ba9";

export const isKnown = (value: unknown): boolean => !JSON.stringify(value ?? null).includes(unknownValue);

/** Pulumi shows what a provider prints as it comes. */
export function report(subject: string, message: string): void {
  console.log(`[${process.uptime().toFixed(1).padStart(5)} s] ${subject}: ${message}`);
}
