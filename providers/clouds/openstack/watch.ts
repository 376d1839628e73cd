// Runs beside the making of a pool's servers. The provider says only that one is in error, and this says why.
import { setTimeout } from "node:timers/promises";
import { refuse } from "../../../model/errors";
import type { Provider } from "../../dynamic/provider";
import { faultOf, type Server, showServer } from "./servers";
import { call, type Session } from "./session";

export interface WatchInputs {
  names: string[];
  secrets: { session: Session };
}

/** A server that Nova refuses never appears, and the provider reports that well. */
const absentSeconds = 10;
/** The provider's own limit. */
const longestSeconds = 1800;

async function watch({ names, secrets: { session } }: WatchInputs, before: string[]) {
  const awaited = names.filter((name) => !before.includes(name));
  const prefixes = new Set(awaited.map((name) => name.replace(/-\d+-\w+$/, "")));
  const list = async (prefix: string) =>
    (await call<{ servers: Server[] }>(session, "compute", `GET /servers/detail?name=${prefix}`)).servers;
  const started = process.uptime();
  while (awaited.length > 0) {
    await setTimeout(1500);
    // It only explains, so a cloud that it cannot ask is no failure.
    const found = await Promise.all([...prefixes].map(list)).catch(() => undefined);
    if (!found) break;
    const servers = found.flat().filter(({ name }) => awaited.includes(name));
    const waited = process.uptime() - started;
    if (servers.some(({ status }) => status === "BUILD") && waited < longestSeconds) continue;
    // A list leaves out the fault of a server that was never placed.
    const failed = await Promise.all(
      servers.filter(faultOf).map((server) => showServer(session, server.id).catch(() => server)),
    );
    refuse(
      "Some servers did not start",
      failed.map((server) => `${server.name}: ${faultOf(server)}`),
    );
    if (servers.length >= awaited.length || waited > absentSeconds) break;
  }
  return { out: null };
}

export const provider: Provider<WatchInputs, null> = {
  diff: (_state, _news, changed) => (changed.includes("names") ? "update" : "keep"),
  create: (inputs) => watch(inputs, []),
  update: (state, news) => watch(news, state.names),
};
