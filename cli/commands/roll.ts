import { isIdentity } from "../../providers/dynamic/types";
import { confirm } from "../prompt";
import { pendingChanges, up } from "../pulumi";
import { findCluster, type StackOptions } from "../state";

/** Applies the config as `pulumi up` would, but replaces no more than `batch` machines in each run of it. */
export async function roll(options: StackOptions & { batch: number; yes?: boolean }): Promise<void> {
  const { stack, batch } = options;
  const { identities, machines } = await findCluster(options);
  const replaced = (await pendingChanges({ stack })).filter(({ op, type }) => op === "replace" && isIdentity(type));
  const due = machines
    .map(({ name }) => name)
    .filter((name) => replaced.some(({ urn }) => urn === identities.get(name)));
  if (due.length === 0) return console.log("No machine is due for replacement.");
  await confirm(`This applies the stack's config, and replaces ${batch} at a time of: ${due.join(", ")}.`, options.yes);
  for (let start = 0; start < due.length; start += batch)
    await up({ stack, requests: { roll: due.slice(start, start + batch) } });
}
