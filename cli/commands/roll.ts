import { refuse } from "../../model/errors";
import { isIdentity } from "../../providers/dynamic/types";
import { confirm } from "../prompt";
import { pendingChanges, slotOfUrn, up } from "../pulumi";
import { findCluster, type StackOptions } from "../state";

/** Applies the config as `pulumi up` would, but replaces no more than `batch` machines in each run of it. */
export async function roll(options: StackOptions & { batch: number; yes?: boolean }): Promise<void> {
  const { stack, batch } = options;
  const { identities, machines } = await findCluster(options);
  const steps = await pendingChanges({ stack });
  const replaced = steps.filter(({ op, type }) => op === "replace" && isIdentity(type));
  const due = machines
    .map(({ name }) => name)
    .filter((name) => replaced.some(({ urn }) => urn === identities.get(name)));
  if (due.length === 0) return console.log("No machine is due for replacement.");
  const slots = replaced.map(({ urn }) => slotOfUrn(urn));
  const stripped = steps.filter(({ op, urn }) => op === "delete" && slots.includes(slotOfUrn(urn)));
  refuse(
    "Nothing was changed, since the first run would take these from machines that still wait their turn. Use `pulumi up`",
    stripped.map(({ type, urn }) => `the ${type.replace(/.*:/, "")} of ${slotOfUrn(urn)}`),
  );
  await confirm(`This applies the stack's config, and replaces ${batch} at a time of: ${due.join(", ")}.`, options.yes);
  for (let start = 0; start < due.length; start += batch)
    await up({ stack, requests: { roll: due.slice(start, start + batch) } });
}
