import type { BootReport } from "../../../model/boot";
import { call, type Session } from "./session";

export interface Server {
  id: string;
  name: string;
  status: string;
  fault?: { message: string };
}

export function faultOf({ id, status, fault }: Server): string | undefined {
  if (status === "SHUTOFF") return "Nova says that it is shut off. `pulumi up --refresh` starts it";
  if (status !== "ERROR") return undefined;
  const remedy = `Once that is put right, run \`openstack server delete ${id}\` and \`pulumi up --refresh\``;
  return `Nova says: ${fault?.message.trim().replace(/\.$/, "") ?? "it is in error"}. ${remedy}`;
}

export async function showServer(session: Session, id: string): Promise<Server> {
  return (await call<{ server: Server }>(session, "compute", `GET /servers/${id}`)).server;
}

export async function bootReport(session: Session, id: string): Promise<BootReport> {
  const [server, { output }] = await Promise.all([
    showServer(session, id),
    // Some clouds keep no log.
    call<{ output: string }>(session, "compute", `POST /servers/${id}/action`, {
      "os-getConsoleOutput": { length: 200 },
    }).catch(() => ({ output: "" })),
  ]);
  return { fault: faultOf(server), console: output };
}
