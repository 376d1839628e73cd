// The file that `flotilla backup` writes. It is a stored format:
//   "flotilla-backup-1\n", a 16-byte salt, a 12-byte nonce, the encrypted contents, and a 16-byte tag.
// The cipher is AES-256-GCM under a key from scrypt. The contents are one line of JSON, then etcd's snapshot.
import { createCipheriv, createDecipheriv, randomBytes, scryptSync } from "node:crypto";
import { createReadStream, createWriteStream } from "node:fs";
import { appendFile, rename, rm, stat, writeFile } from "node:fs/promises";
import { PassThrough, type Writable } from "node:stream";
import { buffer } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
import type { Pki } from "../model/cluster";
import { FlotillaError } from "../model/errors";

export interface BundleHeader {
  clusterId: string;
  takenAt: string;
  version: string;
  pki: Pki;
}

const magic = Buffer.from("flotilla-backup-1\n");
const [saltBytes, nonceBytes, tagBytes] = [16, 12, 16];
const prefixBytes = magic.length + saltBytes + nonceBytes;

const keyOf = (passphrase: string, salt: Buffer) =>
  scryptSync(passphrase.normalize(), salt, 32, { N: 2 ** 17, r: 8, p: 1, maxmem: 2 ** 28 });

export const readRange = (file: string, start: number, end: number): Promise<Buffer> =>
  buffer(createReadStream(file, { start, end: end - 1 }));

export const isBundle = async (file: string): Promise<boolean> => magic.equals(await readRange(file, 0, magic.length));

/** The file appears only once it is whole. */
export async function writeBundle(
  file: string,
  passphrase: string,
  header: BundleHeader,
  snapshot: (to: Writable) => Promise<void>,
) {
  const [salt, nonce, partial] = [
    randomBytes(saltBytes),
    randomBytes(nonceBytes),
    `${file}.${randomBytes(4).toString("hex")}.partial`,
  ];
  const cipher = createCipheriv("aes-256-gcm", keyOf(passphrase, salt), nonce);
  await writeFile(partial, Buffer.concat([magic, salt, nonce]), { mode: 0o600, flag: "wx" });
  try {
    const contents = new PassThrough();
    contents.write(`${JSON.stringify(header)}\n`);
    await Promise.all([pipeline(contents, cipher, createWriteStream(partial, { flags: "a" })), snapshot(contents)]);
    await appendFile(partial, cipher.getAuthTag(), { flush: true });
    await rename(partial, file);
  } finally {
    await rm(partial, { force: true });
  }
}

/** Writes the snapshot to `snapshotFile`, and returns the header only if every byte is as it was written. */
export async function readBundle(file: string, passphrase: string, snapshotFile: string): Promise<BundleHeader> {
  const damaged = new FlotillaError(`${file} cannot be opened: the passphrase is wrong, or the file is damaged`);
  const end = (await stat(file)).size - tagBytes;
  if (end <= prefixBytes) throw damaged;
  const prefix = (await readRange(file, 0, prefixBytes)).subarray(magic.length);
  const decipher = createDecipheriv(
    "aes-256-gcm",
    keyOf(passphrase, prefix.subarray(0, saltBytes)),
    prefix.subarray(saltBytes),
  );
  decipher.setAuthTag(await readRange(file, end, end + tagBytes));

  const header: Buffer[] = [];
  async function* afterHeader(chunks: AsyncIterable<Buffer>) {
    for await (const chunk of chunks) {
      const length = header.at(-1)?.includes("\n") ? 0 : chunk.indexOf("\n") + 1 || chunk.length;
      if (length > 0) header.push(chunk.subarray(0, length));
      yield chunk.subarray(length);
    }
  }
  const [from, to] = [
    createReadStream(file, { start: prefixBytes, end: end - 1 }),
    createWriteStream(snapshotFile, { mode: 0o600 }),
  ];
  await pipeline(from, decipher, afterHeader, to).catch((error: unknown) => {
    throw /authenticate/.test((error as Error).message) ? damaged : error;
  });
  return JSON.parse(Buffer.concat(header).toString()) as BundleHeader;
}
