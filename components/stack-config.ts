import { readYaml } from "../model/yaml";
import type { ClusterArgs } from "./config";

/** Pulumi hands every value over as text, and a map or a list as JSON. One typed as `{count: 3}` is read too. */
function valueOf(text: string): unknown {
  if (!/^\s*[[{]/.test(text)) return text === "" ? undefined : text;
  try {
    return readYaml(text);
  } catch {
    // The schema says what was expected in its place.
    return text;
  }
}

/** The values under `flotilla:`, as yet unchecked. */
export function stackConfig(all: Record<string, string>): ClusterArgs {
  const own = Object.entries(all).filter(([key]) => key.startsWith("flotilla:"));
  return Object.fromEntries(own.map(([key, text]) => [key.replace("flotilla:", ""), valueOf(text)]));
}
