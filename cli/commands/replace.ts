import { refuse } from "../../model/errors";
import { confirm } from "../prompt";
import { foreignChanges, pendingChanges, slotOfUrn, up } from "../pulumi";
import { findCluster, findMachine, type StackOptions } from "../state";

export async function replace(names: string[], options: StackOptions & { yes?: boolean }): Promise<void> {
  const { stack } = options;
  // Machines that a roll has yet to reach stay as they are. The preview runs while the state is read.
  const [finding, pending] = [findCluster(options), pendingChanges({ stack, requests: { roll: [] } })];
  await Promise.allSettled([finding, pending]);
  const cluster = await finding;
  // A machine that is already on its way out needs no successor, only the user's word that its volumes may go.
  const isLeaving = (name: string) =>
    cluster.known.includes(name) && !cluster.machines.some((machine) => machine.name === name);
  const staying = names.filter((name) => !isLeaving(name)).map((name) => findMachine(cluster, name).name);

  const replace = staying.flatMap((name) => cluster.identities.get(name) ?? []);
  const others = foreignChanges(await pending, replace.map(slotOfUrn));
  // An unfinished `up` may be waiting for this very replacement.
  if (!cluster.unfinished)
    refuse("Nothing was changed, since `pulumi up` has other changes to make. Apply them or undo them first", others);
  const consequences = [
    `This replaces ${names.join(", ")}. Anything stored on ${names.length > 1 ? "them" : "it"} alone is lost.`,
    ...(others.length > 0 ? [`It also finishes the last \`pulumi up\`, which changes: ${others.join(", ")}.`] : []),
  ];
  await confirm(consequences.join("\n"), options.yes);
  await up({ stack, replace, requests: { named: names, roll: staying, replacing: staying } });
  console.log(`Replaced ${names.join(", ")}.`);
}
