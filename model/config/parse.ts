import { closest, distance } from "fastest-levenshtein";
import { z } from "zod";
import { listError } from "../errors";
import { crossCheck, type Problem } from "./checks";
import type { Config } from "./schema";

function isSection(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && Object.getPrototypeOf(value) === Object.prototype;
}

/** A key that is left empty in YAML, or `undefined` in a program, is unset. */
function withoutEmpty(value: unknown): unknown {
  if (!isSection(value)) return value;
  const present = Object.entries(value).filter(([, item]) => item !== undefined);
  return Object.fromEntries(present.map(([key, item]) => [key, withoutEmpty(item ?? undefined)]));
}

/** `given` over `defaults`, key by key within each section. A map of minion groups is taken whole. */
function withDefaults(defaults: unknown, given: unknown, depth = 2): unknown {
  if (depth === 0 || !isSection(defaults) || !isSection(given)) return given ?? defaults;
  const keys = Object.keys({ ...defaults, ...given });
  return Object.fromEntries(
    keys.map((key) => [key, withDefaults(defaults[key], given[key], key === "minions" ? 0 : depth - 1)]),
  );
}

function unknownKeyRemedy(key: string, known: string[]): string {
  const nearest = closest(key, known);
  const isTypo = distance(key.toLowerCase(), nearest.toLowerCase()) <= Math.max(2, key.length / 3);
  return isTypo ? `unknown key: did you mean ${nearest}?` : `unknown key: use one of ${known.join(", ")}`;
}

function keysOf(schema: unknown): string[] {
  if (schema instanceof z.ZodObject) return Object.keys(schema.shape);
  return schema instanceof z.ZodRecord && schema.keyType instanceof z.ZodEnum ? schema.keyType.options.map(String) : [];
}

function describe({ path, value, remedy }: Problem): string {
  if (value === undefined) return `${path.join(".")}: ${remedy}`;
  // Text that looks like a password in a URL is not repeated.
  const shown = JSON.stringify(value).replace(/[^\s"/]+:[^\s"/]+@(?!sha256:)/g, "***@");
  return `${path.join(".")} is ${shown.length > 100 ? `${shown.slice(0, 100)}…` : shown}: ${remedy}`;
}

function problemsOf(issue: z.core.$ZodIssue): Problem[] {
  const { path } = issue;
  if (issue.code === "unrecognized_keys") {
    const known = issue.message.split(" ");
    return issue.keys.map((key) => ({ path: [...path, key], value: undefined, remedy: unknownKeyRemedy(key, known) }));
  }
  if (issue.code === "invalid_key") {
    return issue.issues.map(({ message }) => ({ path: path.slice(0, -1), value: path.at(-1), remedy: message }));
  }
  return [{ path, value: issue.input, remedy: issue.message }];
}

function fallbackMessage(issue: z.core.$ZodRawIssue): string | undefined {
  if (issue.code === "unrecognized_keys") return keysOf(issue.inst).join(" ");
  if (issue.code !== "invalid_type") return undefined;
  return issue.expected === "string" ? "use text" : "use a map of keys and values";
}

/** Checks config whole, and reports every problem at once with its key, value and remedy. */
export function parseConfig<Parsed extends Config>(
  schema: z.ZodType<Parsed>,
  given: unknown,
  defaults: unknown,
): Parsed {
  const merged = withDefaults(withoutEmpty(defaults), withoutEmpty(given));
  const result = schema.safeParse(merged, { reportInput: true, error: fallbackMessage });
  const problems = result.success ? crossCheck(result.data) : result.error.issues.flatMap(problemsOf);
  if (result.success && problems.length === 0) return result.data;
  throw listError("Flotilla's config is not valid", problems.map(describe));
}
