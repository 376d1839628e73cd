import { spawnSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { FlotillaError } from "../model/errors";
import { run } from "./build";
import { labEnvironment } from "./environment";
import { labFolder, projectRoot } from "./paths";
import { setUp } from "./setup";

const nextSteps = `
The cluster is up. To use it:

  . .lab/env
  export KUBECONFIG=$PWD/.lab/quickstart.kubeconfig
  kubectl get nodes

Its machines have no route out, so they pull images from the lab's registry only. To give them one:

  pulumi config set --path flotilla:local.uplink true && pulumi up

To remove the cluster, and then stop the lab's mirror and registry:

  pulumi destroy
  npm run lab -- down`;

export async function quickstart(): Promise<void> {
  await setUp({});
  const options = { cwd: projectRoot, env: labEnvironment() };
  const show = (command: string, ...args: string[]) => {
    console.log(`\n$ ${command} ${args.join(" ")}`);
    if (spawnSync(command, args, { ...options, stdio: "inherit" }).status !== 0)
      throw new FlotillaError(`${command} failed`);
  };
  show("pulumi", "stack", "select", "--create", "quickstart");
  show("pulumi", "up", "--yes", "--refresh", "--skip-preview");
  const kubeconfig = await run("pulumi", ["stack", "output", "kubeconfig", "--show-secrets"], options);
  writeFileSync(join(labFolder, "quickstart.kubeconfig"), kubeconfig, { mode: 0o600 });
  show("flotilla", "validate");
  console.log(nextSteps);
}
