#!/usr/bin/env node
import { InvalidArgumentError, Option, program } from "commander";
import { messageOf } from "../model/errors";
import type { HealOptions } from "./commands/heal";
import type { KubeconfigOptions } from "./commands/kubeconfig";
import type { StackOptions } from "./state";

type Options = StackOptions & { json?: boolean; yes?: boolean; patch?: boolean; batch: number };

function seconds(text: string): number {
  const [, amount, unit = "s"] = /^\s*(\d+)\s*([smhd])?\s*$/.exec(text) ?? [];
  if (amount === undefined) throw new InvalidArgumentError("Use a time such as 90s, 10m, 8h or 7d.");
  return Number(amount) * ({ m: 60, h: 3600, d: 86400 }[unit] ?? 1);
}

function count(text: string): number {
  if (!/^[1-9]\d*$/.test(text)) throw new InvalidArgumentError("Use a whole number, 1 or more.");
  return Number(text);
}

const time = (flags: string, description: string, usual: string) =>
  new Option(flags, description).argParser(seconds).default(seconds(usual), usual);
const json = ["--json", "print the result as JSON"] as const;

function command(usage: string, description: string) {
  return program
    .command(usage)
    .description(description)
    .option("-s, --stack <name>", "the stack, if not the selected one")
    .option("--cluster <name>", "the cluster, if the stack has several")
    .option("-y, --yes", "go on without asking");
}

// Each command is loaded when it is run, which keeps `--help` instant.
program.name("flotilla").description("Works on the Flotilla clusters of the Pulumi project in this folder.");

command("validate", "prove that the cluster works, and refuses what it should")
  .option(...json)
  .action(async (options: Options) => {
    process.exitCode = (await (await import("./validate/index.js")).validate(options)) ? 0 : 1;
  });

command("status", "show machines, services, etcd, certificates and backups")
  .option(...json)
  .action(async (options: Options) => {
    process.exitCode = (await (await import("./commands/status.js")).status(options)) ? 0 : 1;
  });

command("ssh <machine> [command...]", "log in to a machine, or run a command there (put -- before it)").action(
  async (machine: string, words: string[], options: Options) => {
    process.exitCode = await (await import("./commands/ssh.js")).ssh(machine, words, options);
  },
);

command("kubeconfig", "print a short-lived kubeconfig for a teammate")
  .option("--user <name>", "whom it is for")
  .option("--group <name>", "a group to be in; may be repeated", (name, names: string[]) => [...names, name], [])
  .addOption(time("--ttl <time>", "how long it works", "8h"))
  .addOption(new Option("--oidc", "log in through the cluster's OIDC issuer").conflicts(["user", "group", "ttl"]))
  .action(async (options: KubeconfigOptions) => (await import("./commands/kubeconfig.js")).kubeconfig(options));

command("heal", "restart failed services, replace machines that stay unwell, and renew certificates")
  .option("--once", "look once, as from cron, rather than keep watching")
  .addOption(time("--grace <time>", "how long a machine may be unwell", "10m"))
  .addOption(time("--interval <time>", "the time between looks", "1m"))
  .action(async (options: HealOptions) => (await import("./commands/heal.js")).heal(options));

command("replace <machines...>", "replace machines with new ones").action(async (names: string[], options: Options) =>
  (await import("./commands/replace.js")).replace(names, options),
);

command("roll", "apply a new image, flavor or zone to a few machines at a time")
  .option("--batch <count>", "how many extra machines there is room for", count, 1)
  .action(async (options: Options) => (await import("./commands/roll.js")).roll(options));

command("reboot [machines...]", "drain, reboot and verify machines one at a time; all, unless some are named")
  .option("--patch", "update the OS first")
  .action(async (names: string[], options: Options) => (await import("./commands/reboot.js")).reboot(names, options));

command("backup [file]", "write an encrypted bundle of etcd's data and the cluster's keys").action(
  async (file: string | undefined, options: Options) => (await import("./commands/backup.js")).backup(file, options),
);

command("restore [file]", "go back to a backup, a snapshot or, without a file, the masters' newest snapshot").action(
  async (file: string | undefined, options: Options) => (await import("./commands/restore.js")).restore(file, options),
);

command("defrag", "give etcd's free space back, and recover from a full quota").action(async (options: Options) =>
  (await import("./commands/defrag.js")).defrag(options),
);

void program
  .parseAsync()
  .catch((error: unknown) => {
    console.error(`flotilla: ${messageOf(error)}`);
    process.exitCode = 1;
  })
  // Connections to machines are still open.
  .finally(() => process.stdout.write("", () => process.exit()));
