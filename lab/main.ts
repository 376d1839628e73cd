import { program } from "commander";
import { messageOf } from "../model/errors";
import { startOpenStack, stopOpenStack, withOpenStack } from "./openstack";
import { powerOff, powerOn } from "./power";
import { quickstart } from "./quickstart";
import { stopServers } from "./servers";
import { setUp } from "./setup";

program
  .enablePositionalOptions()
  .name("npm run lab --")
  .description("Everything for trying and testing Flotilla on one host.");
program
  .command("setup")
  .description("build the toolchain and machine image, and start the mirror and registry")
  .option("--all", "also build what only the tests need")
  .action(async (options: { all?: boolean }) => {
    await setUp(options);
    console.log("lab: ready. Run `. .lab/env` to use it");
  });
program.command("quickstart").description("set up, create the stack `quickstart` and validate it").action(quickstart);
program.command("poweroff <machine>").description("pull a machine's plug").action(powerOff);
program.command("poweron <machine>").description("put it back").action(powerOn);
const openstack = program
  .command("openstack")
  .enablePositionalOptions()
  .description("a real OpenStack, whose servers boot on this host");
openstack.command("up").description("build and start it, empty").action(startOpenStack);
openstack.command("down").description("delete it, with all its servers").action(stopOpenStack);
openstack
  .command("exec <command...>")
  .description("run a command on its network, with a project's credentials")
  .passThroughOptions()
  .action((command: string[]) => void (process.exitCode = withOpenStack(command)));
program.command("down").description("stop the mirror and registry").action(stopServers);

program.parseAsync().catch((error: unknown) => {
  console.error(messageOf(error));
  process.exit(1);
});
