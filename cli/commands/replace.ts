import { refuse } from "../../model/errors";
import { confirm } from "../prompt";
import { foreignChanges, pendingChanges, up } from "../pulumi";
import { findCluster, findMachine, type StackOptions } from "../state";

export async function replace(names: string[], options: StackOptions & { yes?: boolean }): Promise<void> {
  const { stack } = options;
  const cluster = await findCluster(options);
  for (const name of names) findMachine(cluster, name);
  const replace = names.flatMap((name) => cluster.identities.get(name) ?? []);
  // Machines that a roll has yet to reach stay as they are.
  const requests = { named: names, roll: names };
  const others = foreignChanges(await pendingChanges({ stack, requests: { roll: [] } }));
  refuse("Nothing was changed, since `pulumi up` has other changes to make. Apply them or undo them first", others);
  await confirm(
    `This replaces ${names.join(", ")}. Anything stored on ${names.length > 1 ? "them" : "it"} alone is lost.`,
    options.yes,
  );
  await up({ stack, requests, replace });
}
