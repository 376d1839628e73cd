// `.lab/env`, and the defaults that point every new stack at the lab.
import { randomBytes } from "node:crypto";
import { existsSync, readFileSync } from "node:fs";
import { mkdir, rm, symlink, writeFile } from "node:fs/promises";
import { delimiter, join } from "node:path";
import { stringify } from "yaml";
import type { ClusterArgs } from "../components/config";
import { quote } from "../remote/shell";
import { labFolder, mirrorUrl, projectRoot } from "./paths";

const bin = join(labFolder, "bin");
const savedFile = join(labFolder, "environment.json");

interface Saved {
  variables: Record<string, string>;
  path: string[];
}

export async function writeEnvironment(
  defaults: ClusterArgs,
  kubectl: string,
  pulumi: string | undefined,
): Promise<void> {
  await rm(bin, { recursive: true, force: true });
  for (const folder of [labFolder, bin, join(labFolder, "state")])
    await mkdir(folder, { recursive: true, mode: 0o700 });
  await symlink(kubectl, join(bin, "kubectl"));
  await writeFile(
    join(bin, "flotilla"),
    `#!/bin/sh\nexec node ${quote(join(projectRoot, "dist/cli/main.js"))} "$@"\n`,
    { mode: 0o755 },
  );

  const [defaultsFile, passphraseFile] = [join(labFolder, "defaults.yaml"), join(labFolder, "passphrase")];
  await writeFile(defaultsFile, stringify(defaults));
  if (!existsSync(passphraseFile)) await writeFile(passphraseFile, randomBytes(24).toString("hex"), { mode: 0o600 });

  const saved: Saved = {
    path: [bin, ...(pulumi ? [pulumi] : [])],
    variables: {
      FLOTILLA_DEFAULTS: defaultsFile,
      FLOTILLA_LAB_MIRROR: mirrorUrl,
      PULUMI_BACKEND_URL: `file://${join(labFolder, "state")}`,
      PULUMI_CONFIG_PASSPHRASE_FILE: passphraseFile,
      PULUMI_SKIP_UPDATE_CHECK: "true",
      PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION: "true",
    },
  };
  const exports = Object.entries(saved.variables).map(([name, value]) => `export ${name}=${quote(value)}\n`);
  await writeFile(
    join(labFolder, "env"),
    `export PATH=${quote(saved.path.join(delimiter))}:"$PATH"\n${exports.join("")}`,
  );
  await writeFile(savedFile, JSON.stringify(saved));
}

/** This process's environment as `. .lab/env` would leave it. */
export function labEnvironment(): NodeJS.ProcessEnv {
  const { variables, path } = JSON.parse(readFileSync(savedFile, "utf8")) as Saved;
  return { ...process.env, ...variables, PATH: [...path, process.env.PATH].join(delimiter) };
}
