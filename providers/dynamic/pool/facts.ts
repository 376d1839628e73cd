import type { Facts } from "../../../model/facts";
import type { ServiceFacts, ServiceRecord } from "../../../model/service";

/** Reads what `observe.sh` prints. */
export function parseFacts(output: string): Facts {
  const lines = output.split("\n").map((line) => line.split(" "));
  const text = (name: keyof Facts) =>
    lines
      .find(([key]) => key === name)
      ?.slice(1)
      .join(" ") ?? "";
  const services = lines
    .filter(([key]) => key === "service")
    .map(([, name = "", state, intact, ...record]): [string, ServiceFacts] => [
      name,
      {
        active: state === "active" || state === "reloading",
        intact: intact === "true",
        ...(record[0] && { record: JSON.parse(record.join(" ")) as ServiceRecord }),
      },
    ]);
  return {
    distribution: text("distribution"),
    distributionVersion: text("distributionVersion"),
    processor: text("processor"),
    container: text("container"),
    cgroupVersion: Number(text("cgroupVersion")),
    cpus: Number(text("cpus")),
    memoryMiB: Number(text("memoryMiB")),
    machineId: text("machineId"),
    bootId: text("bootId"),
    home: text("home"),
    interface: text("interface"),
    networkFile: text("networkFile"),
    resolvConf: text("resolvConf"),
    hasEtcdData: text("hasEtcdData") === "true",
    marker: text("marker"),
    lastSnapshot: text("lastSnapshot"),
    lastCopy: text("lastCopy"),
    services: Object.fromEntries(services),
  };
}
