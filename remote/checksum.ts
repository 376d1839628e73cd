import { createHash } from "node:crypto";
import { posix } from "node:path";
import type { Source } from "../model/artifacts";
import { FlotillaError } from "../model/errors";

async function download(url: string): Promise<Response> {
  const response = await fetch(url, { signal: AbortSignal.timeout(300_000) }).catch((error: unknown) => {
    const { message, cause } = error as Error;
    throw new FlotillaError(`${url}: ${cause instanceof Error ? cause.message : message}`);
  });
  if (!response.ok) throw new FlotillaError(`${url}: HTTP ${response.status}`);
  if (url.startsWith("https:") && !response.url.startsWith("https:")) {
    throw new FlotillaError(`${url}: redirected to an address without TLS`);
  }
  return response;
}

/** A file's SHA-256 sum: the published one or, where its makers publish none, that of the file itself. */
export async function fetchChecksum({ url, checksumUrl }: Source): Promise<string> {
  if (checksumUrl === undefined) {
    const bytes = await (await download(url)).arrayBuffer();
    return createHash("sha256").update(Buffer.from(bytes)).digest("hex");
  }
  const text = await (await download(checksumUrl)).text();
  const file = posix.basename(url);
  for (const [, sum, name] of text.matchAll(/^([0-9a-f]{64})(?:[ *]+(\S+))?\s*$/gm)) {
    if (sum && (name === undefined || posix.basename(name) === file)) return sum;
  }
  throw new FlotillaError(`${checksumUrl} lists no SHA-256 sum for ${file}`);
}
