// The kinds of value that config is made of. Each takes the forms people type, and takes its own result again.
import { isDeepStrictEqual } from "node:util";
import { z } from "zod";
import { addressAt, isAddress, isCidr, prefixLength } from "../addresses";

const trimmed = (value: unknown) => (typeof value === "string" ? value.trim() : value);

/** Reads loosely typed values, but shows TypeScript callers only the clean type. */
function lenient<Schema extends z.ZodType>(clean: (value: unknown) => unknown, schema: Schema) {
  return z.preprocess<unknown, Schema, z.input<Schema>>(clean, schema);
}

/** Text that YAML may have read as a number or a boolean. */
export function text(schema = z.string()) {
  return lenient((value) => (typeof value === "number" || typeof value === "boolean" ? String(value) : value), schema);
}

export const matching = (pattern: RegExp, remedy: string) => text(z.string().trim().regex(pattern, remedy));

export function integer(least: number, most: number) {
  const remedy = `use a whole number from ${least} to ${most}`;
  return lenient(
    (value) => (typeof value === "string" && /^\s*-?\d+\s*$/.test(value) ? Number(value) : value),
    z.int(remedy).min(least, remedy).max(most, remedy),
  );
}

const truths = new Map<unknown, boolean>([
  ...["true", "yes", "on"].map((word) => [word, true] as const),
  ...["false", "no", "off"].map((word) => [word, false] as const),
]);
const lowered = (value: unknown) => (typeof value === "string" ? value.trim().toLowerCase() : value);
const truthOf = (value: unknown) => truths.get(lowered(value)) ?? lowered(value);

export const flag = () => lenient(truthOf, z.boolean("use true or false"));

export const flagOrAuto = () => lenient(truthOf, z.literal([true, false, "auto"], "use true, false or auto"));

export function choice<const Values extends readonly string[]>(values: Values) {
  return lenient(lowered, z.enum(values, `use one of: ${values.join(", ")}`));
}

/** A list without repeats, also written as comma-separated text or as its one item. */
export function list<Item extends z.ZodType>(item: Item) {
  const split = (value: unknown) => {
    if (Array.isArray(value) || value === undefined) return value;
    // A password that was cut at a comma could not be recognised, and hidden, in the error.
    if (typeof value !== "string" || /[@?]/.test(value)) return [value];
    return value.split(",").map(trimmed).filter(Boolean);
  };
  const distinct = <Value>(items: Value[]) =>
    items.filter((one, index) => items.findIndex((other) => isDeepStrictEqual(one, other)) === index);
  return lenient(split, z.array(item, "use a list").overwrite(distinct));
}

export const address = () => text(z.string().trim().refine(isAddress, "use an IPv4 address, such as 192.0.2.53"));

export function cidr(shortest: number, longest: number) {
  const problemWith = (value: string) => {
    if (!isCidr(value)) return "use an IPv4 range, such as 10.0.0.0/24";
    const length = prefixLength(value);
    if (length < shortest || length > longest) return `use a prefix from /${shortest} to /${longest}`;
    const clean = `${addressAt(value, 0)}/${length}`;
    return value === clean ? undefined : `a range starts at its first address: use ${clean}`;
  };
  return text(
    z
      .string()
      .trim()
      .superRefine((value, context) => {
        const problem = problemWith(value);
        if (problem) context.addIssue(problem);
      }),
  );
}

export function version(pattern: RegExp, remedy: string) {
  return text(
    z
      .string()
      .overwrite((value) => value.trim().replace(/^v/i, ""))
      .regex(pattern, { error: remedy, abort: true })
      .refine((value) => !/\b0\d/.test(value), "write its numbers without leading zeros"),
  );
}

/** A web address with no credentials in it, since addresses appear in logs and in state. */
export function url(remedy: string, defaultScheme = "") {
  const clean = (value: string) =>
    ((value.includes("://") ? "" : defaultScheme) + value.trim())
      .replace(/^https?:/i, (scheme) => scheme.toLowerCase())
      .replace(/\/+$/, "");
  const valid = (value: string) => /^https?:\/\/[^\s@?#"'\\]+$/.test(value) && URL.canParse(value);
  return text(z.string().overwrite(clean).refine(valid, `${remedy}, with no credentials or query`));
}

/** A range that may connect. A lone address stands for itself. */
export const allowedRange = () =>
  lenient(
    (value) => (typeof value === "string" && isAddress(value.trim()) ? `${value.trim()}/32` : value),
    cidr(0, 32),
  );

/** Only the certificates are kept, so that no key which was pasted with them goes any further. */
export const certificates = () =>
  text(
    z
      .string()
      .includes("-----BEGIN CERTIFICATE-----", { error: "use certificates in PEM form", abort: true })
      .overwrite((pem) =>
        Array.from(pem.matchAll(/-----BEGIN CERTIFICATE-----([^-]+)-----END CERTIFICATE-----/g), ([, body = ""]) => {
          const lines = body.replace(/\s/g, "").replace(/.{1,64}/g, "$&\n");
          return `-----BEGIN CERTIFICATE-----\n${lines}-----END CERTIFICATE-----\n`;
        }).join(""),
      )
      .min(1, "the certificate is cut short"),
  );

const subdomain = String.raw`[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*`;
const word = "[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?";
const wordRemedy = "up to 63 letters, digits, '-', '_' and '.', starting and ending with a letter or digit";

export const hostName = () =>
  lenient(
    lowered,
    z.string().regex(new RegExp(String.raw`^(\*\.)?${subdomain}$`), "use a DNS name or an IPv4 address"),
  );
export const serverName = () =>
  lenient(lowered, z.string().regex(new RegExp(`^${subdomain}$`), "use a DNS name or an IPv4 address, with no port"));
/** It is also a label's value. */
export const nodeName = () =>
  text(
    z
      .string()
      .trim()
      .toLowerCase()
      .max(63, "use up to 63 characters")
      .regex(new RegExp(`^${subdomain}$`), "use a DNS name"),
  );

/** Text, or a Pulumi Output of text. */
type SecretText = string | { apply(use: (value: string) => unknown): unknown };
export const secret = (remedy: string) =>
  z.custom<SecretText>((value) => typeof value === "string" || (value instanceof Object && "apply" in value), remedy);

export const labelKey = () =>
  matching(new RegExp(`^(${subdomain}/)?${word}$`), `use an optional prefix/ and ${wordRemedy}`);
export const labelValue = () => matching(new RegExp(`^(${word})?$`), `use ${wordRemedy}`);
export const placeName = () => matching(new RegExp(`^${word}$`), `use ${wordRemedy}`);

/** A taint as an object, or as kubectl writes it: `key=value:Effect`. */
export function taint() {
  const effects = ["NoSchedule", "PreferNoSchedule", "NoExecute"] as const;
  const schema = z.strictObject(
    {
      key: labelKey(),
      value: labelValue().default(""),
      effect: z.enum(effects, `use one of: ${effects.join(", ")}`),
    },
    "use key=value:NoSchedule, or an object with key, value and effect",
  );
  const parse = (value: string | z.input<typeof schema>) =>
    (typeof value === "string" && /^(?<key>[^=:]+)(=(?<value>[^:]*))?:(?<effect>.*)$/.exec(value.trim())?.groups) ||
    value;
  return z.preprocess(parse, schema);
}

/** Options for a map, which say what to write when it is given something else. */
export const mapOr = (remedy: string) => ({
  error: ({ code }: z.core.$ZodRawIssue) => (code === "invalid_type" ? remedy : undefined),
});
