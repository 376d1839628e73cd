import { distance } from "fastest-levenshtein";
import { z } from "zod";
import { listError } from "../errors";
import { type Conflict, crossCheck, problem, type Problem } from "./checks";
import type { Config } from "./schema";

function isSection(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && Object.getPrototypeOf(value) === Object.prototype;
}

/** Maps in which an empty entry means nothing. Elsewhere its name still counts, as a minion group's does. */
const sparseMaps = /^(extraArgs|releases\.\w+)\.$/;

/** A key that is left empty in YAML, or `undefined` in a program, is unset. */
function withoutEmpty(value: unknown, prefix = ""): unknown {
  if (!isSection(value)) return value;
  const present = Object.entries(value).filter(([, item]) =>
    item === null ? !sparseMaps.test(prefix) : item !== undefined,
  );
  return Object.fromEntries(present.map(([key, item]) => [key, withoutEmpty(item ?? undefined, `${prefix}${key}.`)]));
}

/** Without the key at `path`, or the list that it is in. */
function withoutKey(value: unknown, [first, ...rest]: readonly PropertyKey[]): unknown {
  if (!isSection(value)) return value;
  const { [String(first)]: item, ...others } = value;
  return rest.length > 0 && isSection(item) ? { ...others, [String(first)]: withoutKey(item, rest) } : others;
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
  if (key.includes("."))
    return "a key with dots is set with `pulumi config set --path`. Remove this one, and set it that way";
  const distanceTo = (other: string) => distance(key.toLowerCase(), other.toLowerCase());
  const [nearest = ""] = known.toSorted((a, b) => distanceTo(a) - distanceTo(b));
  const isTypo = distanceTo(nearest) <= Math.max(2, key.length / 3);
  return isTypo ? `unknown key: did you mean ${nearest}?` : `unknown key: use one of ${known.join(", ")}`;
}

function keysOf(schema: unknown): string[] {
  if (schema instanceof z.ZodObject) return Object.keys(schema.shape);
  return schema instanceof z.ZodRecord && schema.keyType instanceof z.ZodEnum ? schema.keyType.options.map(String) : [];
}

/** Hides keys, and what may be a URL's credentials or query. A password can hold any character, so it ends at the last `@`. */
function withoutCredentials(_key: string, value: unknown): unknown {
  if (typeof value !== "string") return value;
  if (value.includes("PRIVATE KEY")) return "***";
  if (/^(ssh|ecdsa)-\S+ AAAA/.test(value)) return value;
  return value.replace(/^(\w+:\/\/)?.*@(?!sha256:)/s, "$1***@").replace(/\?.+/s, "?***");
}

function describe({ path, value, remedy }: Problem): string {
  if (value === undefined) return `${path.join(".")}: ${remedy}`;
  const shown = JSON.stringify(value, withoutCredentials);
  return `${path.join(".") || "the config"} is ${shown.length > 100 ? `${shown.slice(0, 100)}…` : shown}: ${remedy}`;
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
  if (issue.expected !== "string") return "use a map of keys and values";
  return issue.input === undefined ? 'give it a value, or "" for an empty one' : "use text";
}

function faultyPaths(issue: z.core.$ZodIssue): PropertyKey[][] {
  return issue.code === "unrecognized_keys" ? issue.keys.map((key) => [...issue.path, key]) : [issue.path];
}

/** A value that follows from other keys. */
export interface Implication {
  key: string;
  value: unknown;
  /** Completes "it must be VALUE, since". Without it, the value is only a default. */
  reason?: string;
}

export interface Rules<Parsed> {
  /** It is given config as it was typed. */
  implied(typed: Record<string, unknown>): Implication[];
  problems(config: Parsed): Iterable<Conflict>;
  /** Keys that the caller does not know, and from which nothing may be concluded. */
  unknown: readonly string[];
}

const valueAt = (value: unknown, key: string): unknown =>
  key.split(".").reduce((section, part) => (isSection(section) ? section[part] : undefined), value);

function withUnlessSet(section: unknown, [first, ...rest]: string[], value: unknown): unknown {
  if (first === undefined) return section ?? value;
  if (section !== undefined && !isSection(section)) return section;
  return { ...section, [first]: withUnlessSet(section?.[first], rest, value) };
}

/** Checks config whole, and reports every problem at once with its key, value and remedy. */
export function parseConfig<Parsed extends Config>(
  schema: z.ZodType<Parsed>,
  given: unknown,
  defaults: unknown,
  rules: Rules<Parsed>,
): Parsed {
  const typed = withDefaults(withoutEmpty(defaults), withoutEmpty(given));
  const implied = isSection(typed) ? rules.implied(typed) : [];
  const merged = implied.reduce((config, { key, value }) => withUnlessSet(config, key.split("."), value), typed);
  const result = schema.safeParse(merged, { reportInput: true, error: fallbackMessage });
  const issues = result.error?.issues ?? [];
  // The keys that are right on their own are still checked against each other.
  const faulty = issues.flatMap(faultyPaths);
  const sound = result.data ?? schema.safeParse(faulty.reduce(withoutKey, merged)).data;
  const unread = [...rules.unknown, ...faulty.map((path) => path.join("."))];
  const contradictions = implied
    .filter(({ key, value, reason }) => reason && valueAt(sound, key) !== value)
    .map(({ key, value, reason }) => problem(key, valueAt(sound, key), `it must be ${String(value)}, since ${reason}`));
  const conflicts = sound ? crossCheck(sound, unread, [...contradictions, ...rules.problems(sound)]) : [];
  const problems = [...issues.flatMap(problemsOf), ...conflicts];
  if (!isSection(defaults ?? {})) {
    problems.push({ path: ["the file of defaults"], value: defaults, remedy: "use a map of keys and values" });
  }
  if (result.success && problems.length === 0) return result.data;
  throw listError("Flotilla's config is not valid", problems.map(describe));
}
