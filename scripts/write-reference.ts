// Writes docs/configuration.md from the schema: `npm run reference`.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import { clusterSchema } from "../components/config";

export const referenceFile = join(__dirname, "..", "..", "docs", "configuration.md");

const introduction = `# Configuration

These are the keys under \`flotilla:\` in a stack's config, and the arguments of [\`Cluster\`](components.md). On the
\`local\` cloud every one is optional, and "required" means once its section is used. This page is written from the schema by \`npm run reference\`.

\`\`\`sh
pulumi config set --path flotilla:minions.default.count 3
\`\`\`

Config is checked whole before anything is made. Numbers may be quoted, and a list may be comma-separated text. The
keys under \`network\` cannot change once the cluster exists, except \`nameservers\` on OpenStack.

The environment variable \`FLOTILLA_DEFAULTS\` can name a YAML file with the same keys, without the \`flotilla:\` prefix,
such as a site's mirrors. A stack's own config wins key by key: setting \`releases.mirrors\` replaces the file's
\`releases.mirrors\` and leaves its \`releases.registries\`. The file must be there for every later run too.

| Key | Default | Meaning |
|---|---|---|`;

function unwrapped(schema: z.core.$ZodType): z.core.$ZodType {
  if (schema instanceof z.ZodPipe) return unwrapped(schema.out);
  const wraps = schema instanceof z.ZodOptional || schema instanceof z.ZodDefault || schema instanceof z.ZodPrefault;
  return wraps ? unwrapped(schema.unwrap()) : schema;
}

function rowsOf(key: string, schema: z.ZodType): string[] {
  const inner = unwrapped(schema);
  const { success, data: usual } = schema.safeParse(undefined);
  const isEmpty = usual === undefined || (usual instanceof Object && Object.keys(usual).length === 0);
  const groups = inner instanceof z.ZodRecord && unwrapped(inner.valueType) instanceof z.ZodObject;
  const shown = !success ? "required" : isEmpty || groups ? "" : `\`${JSON.stringify(usual).replaceAll('"', "")}\``;
  const choices =
    inner instanceof z.ZodEnum ? ` One of ${inner.options.map((option) => `\`${option}\``).join(", ")}.` : "";
  const own = schema.description ? [`| \`${key}\` | ${shown} | ${schema.description}${choices} |`] : [];
  if (groups) return [...own, ...rowsOf(`${key}.NAME`, inner.valueType as z.ZodType)];
  const children = inner instanceof z.ZodObject ? Object.entries<z.ZodType>(inner.shape) : [];
  return [...own, ...children.flatMap(([name, child]) => rowsOf(key ? `${key}.${name}` : name, child))];
}

export const reference = (): string => `${[introduction, ...rowsOf("", clusterSchema)].join("\n")}\n`;

if (require.main === module) writeFileSync(referenceFile, reference());
