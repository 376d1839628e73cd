// Waits for a new machine to answer, and gives up early when its cloud shows that it never will.
import { bootFailure, hasBooted } from "../../model/boot";
import { messageOf } from "../../model/errors";
import { FinalError, until } from "../../remote/wait";
import { ask, type Witness } from "../clouds/witness";
import { JumpError } from "./pool/host-client";
import type { MachineClient } from "./pool/machine-client";

const askEverySeconds = 10;
/** Floating addresses and firewall rules can take a while to work. */
const graceSeconds = 45;

/** The SSH addresses of this run's machines that will not come up, so that those behind them stop waiting too. */
const hopeless = new Set<string>();

export async function awaitBoot(client: MachineClient, seconds: number, witness?: Witness): Promise<void> {
  const { id, sshAddress, jumps = [] } = client.machine;
  let [askedAt, bootedAt, console] = [process.uptime(), Infinity, ""];

  const diagnose = async (error: unknown): Promise<string | undefined> => {
    if (jumps.length > 0 && jumps.every((jump) => hopeless.has(jump.sshAddress))) return "no jump host came up";
    if (!witness || process.uptime() < askedAt + askEverySeconds) return undefined;
    askedAt = process.uptime();
    // The cloud only helps to explain, so its own failure is none of the machine's.
    const found = await ask(witness, id).catch(() => ({ console }));
    const failure = bootFailure(found, console);
    console = found.console;
    const isWaitingForJump = error instanceof JumpError && !jumps.some(({ login }) => login);
    bootedAt = hasBooted(found) && !isWaitingForJump ? Math.min(bootedAt, askedAt) : Infinity;
    const remedy = "Check that access.sshCidrs holds the address that SSH comes from";
    const isShutOut = askedAt > bootedAt + graceSeconds;
    return failure ?? (isShutOut ? `it has booted, but SSH fails (${messageOf(error)}). ${remedy}` : undefined);
  };

  await until("it did not answer over SSH", seconds, () =>
    client.run("common", [["true"]]).catch(async (error: unknown) => {
      const cause = await diagnose(error);
      throw cause ? new FinalError(cause) : error;
    }),
  ).catch((error: unknown) => {
    hopeless.add(sshAddress);
    const end = console
      .trim()
      .split(/\r?\n/)
      .slice(-15)
      .join("\n")
      .replace(/[^\n\P{Cc}]/gu, "");
    throw new FinalError(messageOf(error) + (end && `\nThe end of its console:\n${end}`));
  });
}
