import { readFileSync } from "node:fs";
import { join } from "node:path";

// This module runs from dist/fragments, and the files stay where they were written.
const root = join(__dirname, "..", "..", "fragments");
const cache = new Map<string, string>();

export const fragmentPath = (name: string): string => join(root, name);

export function fragment(name: string): string {
  const content = cache.get(name) ?? readFileSync(fragmentPath(name), "utf8");
  cache.set(name, content);
  return content;
}

/** A fragment with each `{{name}}` filled in. The caller makes the values safe for the file's syntax. */
export function filled(name: string, values: Record<string, string | number>): string {
  return fragment(name).replace(/\{\{(\w+)\}\}/g, (_, key: string) => {
    if (values[key] === undefined) throw new Error(`${name} needs a value for ${key}`);
    return String(values[key]);
  });
}
