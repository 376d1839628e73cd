import type { Service } from "../../model/service";
import { type Context, unit } from "./parts";

/** Operators' keys have a file of their own, which sshd reads by default, so no mistake in it can lock Flotilla out. */
export function operators({ facts, roster }: Context): Service[] {
  const { sshKeys } = roster.settings.cluster;
  const keys = { path: `${facts.home}/.ssh/authorized_keys2`, content: `${sshKeys.join("\n")}\n`, passive: true };
  return sshKeys.length > 0
    ? [{ name: "flotilla-operators", files: [unit("flotilla-operators", "/bin/true", {}), keys] }]
    : [];
}
