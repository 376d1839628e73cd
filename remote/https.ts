import { once } from "node:events";
import { type IncomingHttpHeaders, type IncomingMessage, request as plainRequest } from "node:http";
import { type Agent, request } from "node:https";
import type { Duplex } from "node:stream";
import { text } from "node:stream/consumers";
import { connect } from "node:tls";
import { FlotillaError, messageOf } from "../model/errors";

/** The authority to trust, and the client's certificate and key if it has any. */
export interface TlsIdentity {
  ca: string;
  cert?: string;
  key?: string;
}

/** Opens a TCP connection from somewhere else, such as through SSH. */
export type Dial = (host: string, port: number) => Promise<Duplex>;

export interface HttpsRequest {
  tls: TlsIdentity;
  method?: string;
  body?: unknown;
  contentType?: string;
  headers?: Record<string, string>;
  seconds?: number;
  agent?: Agent;
  dial?: Dial;
}

export class HttpError extends FlotillaError {
  constructor(
    readonly status: number,
    body: string,
  ) {
    // Both etcd and Kubernetes explain a failure in `message`, and Kubernetes names a disruption budget in a cause.
    const messages = [...body.matchAll(/"message":\s*("(?:[^"\\]|\\.)*")/g)].map(
      ([, quoted]) => JSON.parse(quoted ?? "") as string,
    );
    super(`HTTP ${status}: ${messages.join(" ") || body.trim().slice(0, 500)}`);
  }
}

interface Answer {
  text: string;
  headers: IncomingHttpHeaders;
}

async function send(url: URL, options: HttpsRequest, signal: AbortSignal): Promise<Answer> {
  const { tls, method = "GET", body, contentType = "application/json", agent, dial } = options;
  const socket = await dial?.(url.hostname, Number(url.port));
  try {
    const route = socket
      ? { createConnection: () => connect({ ...tls, socket, host: url.hostname }) }
      : { ...tls, agent };
    const headers = { "content-type": contentType, ...options.headers };
    const outgoing = (url.protocol === "http:" ? plainRequest : request)(url, { ...route, method, signal, headers });
    const payload = body === undefined ? "" : JSON.stringify(body);
    outgoing.setHeader("content-length", Buffer.byteLength(payload)).end(payload);
    const [response] = (await once(outgoing, "response")) as [IncomingMessage];
    const answer = await text(response);
    const status = response.statusCode ?? 0;
    if (status >= 300) throw new HttpError(status, answer);
    return { text: answer, headers: response.headers };
  } finally {
    socket?.destroy();
  }
}

/** One request with a deadline, over verified TLS unless the URL says `http`. */
export async function exchange(url: string, options: HttpsRequest): Promise<Answer> {
  const { seconds = 10 } = options;
  const signal = AbortSignal.timeout(seconds * 1000);
  const deadline = once(signal, "abort").then(() => Promise.reject(new Error()));
  try {
    return await Promise.race([send(new URL(url), options, signal), deadline]);
  } catch (error) {
    if (error instanceof HttpError) throw error;
    const reason = signal.aborted ? `no answer within ${seconds} s` : messageOf(error);
    throw new FlotillaError(`${new URL(url).host}: ${reason}`, { cause: error });
  }
}

export const https = async (url: string, options: HttpsRequest): Promise<string> => (await exchange(url, options)).text;
