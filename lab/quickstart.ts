import { spawnSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import catalogue from "../model/catalogue.json";
import { FlotillaError } from "../model/errors";
import { run } from "./build";
import { labEnvironment } from "./environment";
import { cacheFolder, labFolder, projectRoot, registryUrl } from "./paths";
import { setUp } from "./setup";

const nextSteps = (busybox: string) => `
The cluster is up. To use it:

  . .lab/env
  export KUBECONFIG=$PWD/.lab/quickstart.kubeconfig
  kubectl get nodes
  kubectl run hello --rm -it --restart Never --image ${busybox} -- echo hello
  flotilla status
  flotilla --help

Its machines have no route out, so they pull images from the lab's registry only. To give them one:

  pulumi config set --path flotilla:local.uplink true && pulumi up

To remove the cluster, and then stop the lab's mirror and registry, whose files stay in ${cacheFolder}:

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
  // Written out, so that adding another group to the config adds to this one.
  await run("pulumi", ["config", "get", "flotilla:minions"], options).catch(() =>
    show("pulumi", "config", "set", "--path", "flotilla:minions.default.count", "2"),
  );
  show("pulumi", "up", "--yes", "--refresh", "--skip-preview");
  const kubeconfig = await run("pulumi", ["stack", "output", "kubeconfig", "--show-secrets"], options);
  writeFileSync(join(labFolder, "quickstart.kubeconfig"), kubeconfig, { mode: 0o600 });
  show("flotilla", "validate");
  console.log(nextSteps(catalogue.images.busybox.replace(/^[^/]+(.*)@.*/, `${new URL(registryUrl).host}$1`)));
}
