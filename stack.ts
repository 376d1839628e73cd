// The ready-made stack: config under `flotilla:` in, outputs out.
import * as pulumi from "@pulumi/pulumi";
import { Cluster } from "./components/cluster";
import { stackConfig } from "./components/stack-config";
import { FlotillaError } from "./model/errors";

function declareCluster(): Cluster {
  try {
    // The resources' names are constant, since renaming a stack would otherwise delete its cluster.
    return new Cluster("cluster", { name: pulumi.getStack(), ...stackConfig(pulumi.runtime.allConfig()) });
  } catch (error) {
    // Pulumi shows this kind of error without a stack trace.
    throw error instanceof FlotillaError ? new pulumi.RunError(error.message) : error;
  }
}

export const { kubeconfig, endpoint, masters, minions, balancers } = declareCluster();
