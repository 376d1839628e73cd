import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

/** A private folder for keys and snapshots, which goes when the command ends or is interrupted. */
export function scratchFolder(): string {
  const folder = mkdtempSync(join(tmpdir(), "flotilla-"));
  process.once("exit", () => rmSync(folder, { recursive: true, force: true }));
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.once(signal, () => process.exit(130));
  return folder;
}
