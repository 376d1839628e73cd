#!/usr/bin/env node
import { program } from "commander";
import { messageOf } from "../model/errors";
import type { StackOptions } from "./state";

// Each command is loaded when it is run, which keeps `--help` instant.
program.name("flotilla").description("Works on the Flotilla clusters of the Pulumi project in this folder.");

function command(usage: string, description: string) {
  return program
    .command(usage)
    .description(description)
    .option("-s, --stack <name>", "the stack, if not the selected one")
    .option("--cluster <name>", "the cluster, if the stack has several");
}

command("validate", "prove that the cluster works, and refuses what it should")
  .option("--json", "print the result as JSON")
  .action(async (options: StackOptions & { json?: boolean }) => {
    const { validate } = await import("./validate/index.js");
    process.exitCode = (await validate(options)) ? 0 : 1;
  });

void program
  .parseAsync()
  .catch((error: unknown) => {
    console.error(`flotilla: ${messageOf(error)}`);
    process.exitCode = 1;
  })
  // Connections to machines are still open.
  .finally(() => process.stdout.write("", () => process.exit()));
