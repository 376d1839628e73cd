import { parseDocument, visit } from "yaml";

/** Reads YAML that a person wrote. Every key that takes a number also takes it as text. */
export function readYaml(text: string): unknown {
  const document = parseDocument(text);
  if (document.errors[0]) throw document.errors[0];
  visit(document, {
    // As a number, the label 1.10 would become 1.1.
    Scalar(_, node) {
      if (typeof node.value === "number" && String(node.value) !== node.source) node.value = node.source;
    },
  });
  return document.toJS();
}
