import { setTimeout } from "node:timers/promises";
import { withRole } from "../../model/cluster";
import { FlotillaError, messageOf } from "../../model/errors";
import { judge, type Ledger, nextAttempt } from "../../model/heal";
import { connectApi } from "../../providers/dynamic/pool/api";
import { Nodes } from "../../providers/dynamic/pool/nodes";
import type { Kubernetes } from "../../remote/kubernetes";
import { until } from "../../remote/wait";
import { readLedger, writeLedger } from "../ledger";
import { foreignChanges, pendingChanges, slotOfUrn, StackLocked, up } from "../pulumi";
import { findCluster, type FoundCluster, type StackOptions } from "../state";
import { survey } from "../survey";
import { defragment, needsDefragmenting } from "./defrag";

export interface HealOptions extends StackOptions {
  once?: boolean;
  /** Both in seconds. */
  grace: number;
  interval: number;
}

const say = (message: string) => console.log(`${new Date().toISOString().replace(/\.\d+/, "")} ${message}`);
const halt = (reason: string) => new FlotillaError(`Doing nothing: ${reason}`);

/** Replaces machines, finishes an earlier repair, and renews certificates, all by one `pulumi up`. */
async function repair(
  cluster: FoundCluster,
  api: Kubernetes,
  ledger: Ledger,
  names: string[],
  stack: string | undefined,
) {
  const { attempts } = ledger;
  if (nextAttempt(ledger) > new Date())
    throw halt(`${attempts?.count} repairs in a row have failed. The next is at ${nextAttempt(ledger).toISOString()}`);
  const others = foreignChanges(await pendingChanges({ stack }), attempts?.slots);
  if (others.length > 0) throw halt(`\`pulumi preview\` shows changes that are not repairs, to: ${others.join(", ")}`);

  const replace = names.flatMap((name) => cluster.identities.get(name) ?? []);
  const slots = [...new Set([...(attempts?.slots ?? []), ...replace.map(slotOfUrn)])];
  say(
    names.length > 0
      ? `Replacing ${names.join(", ")}`
      : attempts
        ? "Finishing the last repair"
        : "Renewing certificates",
  );
  // Counted beforehand, so that a repair which is killed counts too.
  await writeLedger(api, { attempts: { count: (attempts?.count ?? 0) + 1, lastAt: new Date().toISOString(), slots } });
  await up({ stack, replace, requests: { replacing: names } }).catch(async (error: unknown) => {
    if (error instanceof StackLocked) await writeLedger(api, { attempts });
    throw error;
  });
  const endpoint = await connectApi(cluster.settings, cluster.pki);
  await until("The API did not answer", 60, () => writeLedger(endpoint, { attempts: undefined }));
  say(names.length > 0 ? `Replaced ${names.join(", ")}` : "Done");
}

async function healOnce(options: HealOptions): Promise<void> {
  const cluster = await findCluster(options);
  if (cluster.updating)
    throw halt("the stack is being updated. If that run was killed, run `pulumi cancel` and `pulumi up --refresh`");
  const { machines, api, endpointWorks } = await survey(cluster, 10);
  const masters = withRole(machines, "master");
  if (!masters.some(({ reachable }) => reachable)) throw halt("no master can be reached from this host");
  if (!masters.some(({ member }) => member))
    throw halt("etcd has lost its quorum. Bring masters back, or see `flotilla restore`");
  if (needsDefragmenting(machines)) await defragment(machines);
  if (!api) throw halt("no master serves the API. Run `pulumi up --refresh`");

  const ledger = await readLedger(api);
  if (cluster.unfinished && !ledger.attempts) throw halt("the last `pulumi up` did not finish");
  const verdict = judge({ machines, endpointWorks }, ledger, options.grace, new Date());
  await writeLedger(api, { lastRun: new Date().toISOString(), unwell: verdict.unwell });
  if (verdict.halt) throw halt(verdict.halt);

  verdict.notes.forEach(say);
  for (const { name, services } of verdict.restart) {
    say(`Restarting ${services.join(", ")} on ${name}`);
    const { client } = machines.find((machine) => machine.name === name) ?? {};
    const restart = client?.run("service", [["lock"], ["stop_services", ...services], ["start_services", ...services]]);
    await restart?.catch((error: unknown) => say(`That failed: ${messageOf(error)}`));
  }
  const isQuiet = Object.keys(verdict.unwell).length + verdict.notes.length === 0;
  const replace: string[] = [];
  for (const name of verdict.replace) {
    const claims = await new Nodes(api, cluster.settings).localClaims(name);
    if (claims.length === 0) replace.push(name);
    else say(`${name} holds the only copy of ${claims.join(", ")}, so only \`flotilla replace\` will replace it`);
  }
  if (replace.length > 0 || (isQuiet && (cluster.renewalDue || cluster.unfinished))) {
    return repair(cluster, api, ledger, replace, options.stack);
  }
  if (isQuiet && ledger.attempts) await writeLedger(api, { attempts: undefined });
  if (isQuiet && options.once) say(`All ${machines.length} machines are well`);
}

export async function heal(options: HealOptions): Promise<void> {
  if (options.once) return healOnce(options);
  say(`Watching, every ${options.interval} s`);
  for (;;) {
    await healOnce(options).catch((error: unknown) => say(messageOf(error)));
    await setTimeout(options.interval * 1000);
  }
}
