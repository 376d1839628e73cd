import * as pulumi from "@pulumi/pulumi";
import type { Kind, ProviderOf } from "../host";
import type { Provider } from "./provider";
import { typeOf } from "./types";

/** A value in which any part may be an Output. */
export type Lifted<Value> =
  pulumi.Input<Value> | (Value extends object ? { [Key in keyof Value]: Lifted<Value[Key]> } : never);

type Parts<K extends Kind> =
  ProviderOf<K> extends Provider<infer Inputs, infer Out, infer SecretOut>
    ? { inputs: Inputs; out: Out; secretOut: SecretOut }
    : never;

export type Declared<K extends Kind> = pulumi.CustomResource & {
  readonly out: pulumi.Output<Parts<K>["out"]>;
  readonly secretOut: pulumi.Output<Parts<K>["secretOut"]>;
};

/**
 * What Pulumi keeps in state as the resource's provider, and runs on refresh and destroy. It only forwards to the
 * installed package, so old state runs new code. It is a stored format: the specifier and `load` must stay.
 */
export function stubOf(kind: Kind): string {
  const host = `require("node:module").createRequire(process.cwd() + "/")("pulumi-flotilla/provider")`;
  return `exports.handler = () => ${host}.load("${kind}");`;
}

/** Declares a dynamic resource. Writing the stub as text spares every run Pulumi's closure serialiser. */
export function declare<K extends Kind>(
  kind: K,
  name: string,
  inputs: { [Key in keyof Parts<K>["inputs"]]: Lifted<Parts<K>["inputs"][Key]> },
  options: pulumi.CustomResourceOptions,
): Declared<K> {
  const secrets = "secrets" in inputs ? { secrets: pulumi.secret(inputs.secrets) } : {};
  const properties = { ...inputs, ...secrets, __provider: stubOf(kind), out: undefined, secretOut: undefined };
  const additionalSecretOutputs = ["secrets", "secretOut"];
  return new DynamicResource(typeOf(kind), name, properties, { ...options, additionalSecretOutputs }) as Declared<K>;
}

class DynamicResource extends pulumi.CustomResource {}
