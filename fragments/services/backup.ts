import type { MasterSettings } from "../../model/cluster";
import { backupTimer } from "../../model/names";
import type { Service } from "../../model/service";
import { filled, fragment } from "../load";
import { type Context, Folder, sandboxFor, unit } from "./parts";

export function backup(context: Context<MasterSettings>): Service {
  const { everyMinutes: minutes, keep, s3 } = context.roster.settings.backups;
  const folder = new Folder(context, "backup");
  const script = folder.file("take-snapshot.sh", fragment("scripts/take-snapshot.sh"));
  if (s3) {
    // In a file, the key shows in no process list. curl reads JSON's quoting.
    const options = {
      url: `${s3.url}/`,
      "aws-sigv4": `aws:amz:${s3.region}:s3`,
      user: `${s3.accessKeyId}:${context.s3Secret?.trim()}`,
    };
    const lines = Object.entries(options).map(([option, value]) => `${option} = ${JSON.stringify(value)}\n`);
    folder.file("s3.curlrc", lines.join(""), { secret: true });
  }
  return {
    name: backupTimer,
    user: "etcd",
    files: [
      { path: `/etc/systemd/system/${backupTimer}`, content: filled("units/flotilla-backup.timer", { minutes }) },
      unit("flotilla-backup", script, {}, { keep: String(keep), sandbox: sandboxFor("etcd") }),
      ...folder.files,
    ],
  };
}
