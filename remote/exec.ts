import { once } from "node:events";
import { connect } from "node:tls";
import { WebSocket } from "ws";
import { FlotillaError } from "../model/errors";
import type { Kubernetes } from "./kubernetes";

/** Runs a command in a pod's only container, and returns what it printed. */
export async function execInPod(api: Kubernetes, podPath: string, command: string[], seconds = 20): Promise<string> {
  const query = new URLSearchParams([
    ["stdout", "true"],
    ["stderr", "true"],
    ...command.map((word): [string, string] => ["command", word]),
  ]);
  const { hostname, port } = new URL(api.url);
  const tunnel = await api.dial?.(hostname, Number(port));
  const socket = new WebSocket(
    `${api.url.replace(/^http/, "ws")}${podPath}/exec?${query.toString()}`,
    "v4.channel.k8s.io",
    { ...api.tls, ...(tunnel && { createConnection: () => connect({ ...api.tls, socket: tunnel, host: hostname }) }) },
  );
  // Each message starts with the number of its stream.
  const streams = ["", "", "", ""];
  socket.on("message", (data: Buffer) => {
    streams[data.readUint8()] += data.subarray(1).toString();
  });
  try {
    await once(socket, "close", { signal: AbortSignal.timeout(seconds * 1000) });
  } finally {
    socket.on("error", () => undefined).terminate();
  }
  const [, stdout = "", stderr = "", outcome = ""] = streams;
  const { status, message } = JSON.parse(outcome || "{}") as { status?: string; message?: string };
  if (status !== "Success") throw new FlotillaError(stderr.trim() || (message ?? "the command was cut off"));
  return stdout;
}
