import { link, writeFile } from "node:fs/promises";
import { delimiter, join } from "node:path";
import { isInstalled } from "../providers/clouds/local/prerequisites";
import { built } from "./build";
import { cacheFolder } from "./paths";
import { conda, goPrograms, pulumiVersion } from "./toolchain";

const dynamicProviderLauncher = `#!/bin/sh
exec node "$(node -p "require.resolve('@pulumi/pulumi/cmd/dynamic-provider')")" "$@"
`;

/** A folder with the CLI and the two plugins that come with it, unless the host has a Pulumi of its own. */
export async function pulumiFolder(): Promise<string | undefined> {
  const hostPath = (process.env.PATH ?? "").split(delimiter).filter((folder) => !folder.startsWith(cacheFolder));
  if (isInstalled("pulumi", hostPath.join(delimiter))) return undefined;
  const cli = await conda("pulumi-cli", `pulumi-core=${pulumiVersion}`);
  const host = await goPrograms("pulumi-language-host", [
    "github.com/pulumi/pulumi/sdk/v3/nodejs/cmd/pulumi-language-nodejs",
  ]);
  return built("pulumi", [cli, host, dynamicProviderLauncher], async (folder) => {
    await link(join(cli, "bin/pulumi"), join(folder, "pulumi"));
    await link(join(host, "pulumi-language-nodejs"), join(folder, "pulumi-language-nodejs"));
    await writeFile(join(folder, "pulumi-resource-pulumi-nodejs"), dynamicProviderLauncher, { mode: 0o755 });
  });
}
