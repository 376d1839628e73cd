import * as pulumi from "@pulumi/pulumi";
import { declare } from "../providers/dynamic/declare";
import type { MasterPool } from "./master-pool";

export interface EtcdOnceArgs {
  masterPool: MasterPool;
  /** Any key outside Kubernetes' own `/registry`. */
  key: pulumi.Input<string>;
  value: pulumi.Input<string>;
}

/**
 * A key in the cluster's etcd that is written once, atomically. An equal value that is already there is adopted, and
 * a different one is a conflict. Deleting the resource leaves the key.
 */
export class EtcdOnce extends pulumi.ComponentResource {
  /** Whether this resource wrote the key, rather than adopted it. */
  readonly created: pulumi.Output<boolean>;

  constructor(name: string, { masterPool, key, value }: EtcdOnceArgs, options?: pulumi.ComponentResourceOptions) {
    super("flotilla:index:EtcdOnce", name, {}, options);
    const { masters, pki, pool } = masterPool.base;
    const inputs = { key, value, masters, secrets: { pki: pki.secretOut } };
    this.created = declare("EtcdOnce", name, inputs, { parent: this, dependsOn: pool }).out.created;
    this.registerOutputs({ created: this.created });
  }
}
