const assert = require("node:assert/strict");
const { randomBytes } = require("node:crypto");
const { mkdtempSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } = require("node:fs");
const { tmpdir } = require("node:os");
const { join } = require("node:path");
const { isBundle, readBundle, writeBundle } = require("../../dist/cli/bundle");

describe("a backup file", function () {
  this.timeout(30_000);
  // Longer than one chunk of a stream, as the snapshot is.
  const header = { clusterId: "demo", pki: { note: "a secret\n".repeat(10_000) } };
  const snapshot = randomBytes(300_000);
  let folder, file;
  const read = (from, passphrase = "café") => readBundle(from, passphrase, join(folder, "snapshot"));

  before(async () => {
    folder = mkdtempSync(join(tmpdir(), "flotilla-test-"));
    file = join(folder, "backup");
    await writeBundle(file, "café", header, async (to) => void to.end(snapshot));
  });
  after(() => rmSync(folder, { recursive: true }));

  it("gives back the keys and the snapshot, however the passphrase's accents were typed", async () => {
    assert.deepEqual(await read(file, "café".normalize("NFD")), header);
    assert.ok(snapshot.equals(readFileSync(join(folder, "snapshot"))));
  });

  it("shows nothing but its format, and only to its owner", async () => {
    assert.deepEqual(
      [await isBundle(file), await isBundle(__filename), statSync(file).mode & 0o777],
      [true, false, 0o600],
    );
    assert.ok(!readFileSync(file).includes("a secret"));
  });

  it("is refused with the wrong passphrase, or when it is cut short", async () => {
    await assert.rejects(read(file, "cafe"), /the passphrase is wrong, or the file is damaged/);
    for (const length of [20, 100_000]) {
      writeFileSync(`${file}.cut`, readFileSync(file).subarray(0, length));
      await assert.rejects(read(`${file}.cut`), /damaged/);
    }
  });

  it("does not appear when the snapshot fails", async () => {
    await assert.rejects(
      writeBundle(join(folder, "failed"), "café", header, () => Promise.reject(new Error("lost"))),
      /lost/,
    );
    assert.deepEqual(
      readdirSync(folder).filter((name) => name.startsWith("failed")),
      [],
    );
  });
});
