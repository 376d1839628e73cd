import { createInterface } from "node:readline/promises";
import { Writable } from "node:stream";
import { FlotillaError } from "../model/errors";

async function ask(question: string, output: Writable): Promise<string> {
  const terminal = createInterface({ input: process.stdin, output, terminal: true });
  terminal.once("SIGINT", () => process.exit(130));
  return terminal.question(question).finally(() => terminal.close());
}

export async function confirm(consequence: string, yes: boolean | undefined): Promise<void> {
  console.log(consequence);
  if (yes) return;
  if (!process.stdin.isTTY) throw new FlotillaError("Nothing was changed. Pass --yes to go on");
  if (!/^y(es)?$/i.test((await ask("Go on? [y/N] ", process.stderr)).trim()))
    throw new FlotillaError("Nothing was changed");
}

export async function backupPassphrase(twice: boolean): Promise<string> {
  const unseen = async (question: string) => {
    process.stderr.write(question);
    const answer = await ask("", new Writable({ write: (_chunk, _encoding, done) => done() }));
    process.stderr.write("\n");
    return answer;
  };
  const given = process.env.FLOTILLA_BACKUP_PASSPHRASE;
  const passphrase = given ?? (process.stdin.isTTY ? await unseen("The backup's passphrase: ") : "");
  if (passphrase === "")
    throw new FlotillaError("A backup needs a passphrase: set FLOTILLA_BACKUP_PASSPHRASE, or type one at a terminal");
  if (twice && !given && (await unseen("Once more: ")) !== passphrase)
    throw new FlotillaError("The passphrases differ");
  return passphrase;
}
