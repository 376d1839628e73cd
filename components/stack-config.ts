import { parseDocument, visit } from "yaml";
import type { ClusterArgs } from "./config";

/** Pulumi hands every value over as text, and a map or a list as JSON. One typed as `{count: 3}` is read too. */
function valueOf(text: string): unknown {
  if (!/^\s*[[{]/.test(text)) return text === "" ? undefined : text;
  const document = parseDocument(text);
  visit(document, {
    // As a number, the label 1.10 would become 1.1. Every key that takes a number also takes it as text.
    Scalar(_, node) {
      if (typeof node.value === "number" && String(node.value) !== node.source) node.value = node.source;
    },
  });
  return document.errors.length === 0 ? document.toJS() : text;
}

/** The values under `flotilla:`, as yet unchecked. */
export function stackConfig(all: Record<string, string>): ClusterArgs {
  const own = Object.entries(all).filter(([key]) => key.startsWith("flotilla:"));
  return Object.fromEntries(own.map(([key, text]) => [key.replace("flotilla:", ""), valueOf(text)]));
}
