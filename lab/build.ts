import { execFile, type ExecFileOptions } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync } from "node:fs";
import { mkdir, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { promisify } from "node:util";
import { FlotillaError } from "../model/errors";
import { cacheFolder } from "./paths";

export const sha256 = (bytes: string | Buffer): string => createHash("sha256").update(bytes).digest("hex");

export async function run(command: string, args: string[], options: ExecFileOptions = {}): Promise<string> {
  const { stdout } = await promisify(execFile)(command, args, {
    maxBuffer: 2 ** 28,
    ...options,
    encoding: "utf8",
  }).catch((error: unknown) => {
    const { message, stdout = "" } = error as Error & { stdout?: string };
    throw new FlotillaError(`${message}${stdout}`.split("\n").slice(-60).join("\n"));
  });
  return stdout;
}

/** The folder that `build` fills, once for each value of `inputs`. */
export async function built(
  name: string,
  inputs: unknown,
  build: (folder: string) => Promise<unknown>,
): Promise<string> {
  const folder = join(cacheFolder, `${name}-${sha256(JSON.stringify(inputs)).slice(0, 12)}`);
  if (existsSync(`${folder}.done`) && existsSync(folder)) return folder;
  const started = Date.now();
  const say = (state: string) => console.log(`lab: ${name}: ${state} (${Math.round((Date.now() - started) / 1000)} s)`);
  const ticker = setInterval(() => say("still building"), 20_000);
  console.log(`lab: ${name}: building`);
  try {
    await rm(folder, { recursive: true, force: true });
    await mkdir(folder, { recursive: true });
    await build(folder);
    await writeFile(`${folder}.done`, "");
    say("done");
    return folder;
  } finally {
    clearInterval(ticker);
  }
}
