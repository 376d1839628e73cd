const assert = require("node:assert/strict");
const { execFileSync } = require("node:child_process");
const { once } = require("node:events");
const { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } = require("node:fs");
const { createServer } = require("node:http");
const { tmpdir } = require("node:os");
const { join } = require("node:path");
const { fragment } = require("../../dist/fragments/load");
const { program } = require("../../dist/remote/shell");
const { bash, sha256 } = require("../support/fixtures");

describe("a download", function () {
  this.timeout(20_000);
  const library = fragment("scripts/common.sh") + fragment("scripts/download.sh");
  const sum = sha256("the program");
  let folder, store, server, asked, archives;

  const url = (path) => `http://127.0.0.1:${server.address().port}/${path}`;
  const run = (...calls) => bash(program(library, [["declare", "-g", `store=${store}`], ...calls]));
  const fetch = (...paths) => run(["fetch", "kubelet", sum, "", ...paths.map(url)], ["await_downloads"]);
  const fetchArchive = (path) =>
    run(["fetch", "etcd", sha256(archives.archive), "etcd", url(path)], ["await_downloads"]);
  const installed = () => readFileSync(join(store, sum, "kubelet"), "utf8");

  function archiveOf(content) {
    mkdirSync(join(folder, "etcd-v3"), { recursive: true });
    for (const name of ["etcd", "etcdctl"]) writeFileSync(join(folder, "etcd-v3", name), content);
    return execFileSync("tar", ["-czf", "-", "-C", folder, "etcd-v3"]);
  }

  before(async () => {
    folder = mkdtempSync(join(tmpdir(), "flotilla-download-"));
    archives = { archive: archiveOf("etcd"), "other-archive": archiveOf("something else") };
    const bodies = { good: "the program", wrong: "another program", ...archives };
    server = createServer((request, response) => {
      const path = request.url.slice(1);
      asked.push(path);
      if (path === "stalls") response.write("the pro");
      else if (path === "moved") response.writeHead(302, { location: "/good" }).end();
      else response.writeHead(path in bodies ? 200 : 404).end(bodies[path]);
    });
    await once(server.listen(0, "127.0.0.1"), "listening");
  });
  beforeEach(() => {
    store = mkdtempSync(join(folder, "store-"));
    asked = [];
  });
  after(() => {
    server.close().closeAllConnections();
    rmSync(folder, { recursive: true });
  });

  it("comes from the first mirror that has it, ready to run", async () => {
    assert.deepEqual(await fetch("moved", "wrong"), { status: 0, stdout: "", stderr: "" });
    assert.deepEqual([installed(), asked], ["the program", ["moved", "good"]]);
    assert.equal(statSync(join(store, sum, "kubelet")).mode & 0o777, 0o755);
  });

  for (const [fault, path, reason] of [
    ["gives 404", "missing", /error: 404/],
    ["sends wrong bytes", "wrong", /its SHA-256 is \w{64}, not \w{64}/],
    ["stalls", "stalls", /too slow/],
  ]) {
    it(`comes from the second mirror when the first ${fault}, and says so`, async () => {
      const { status, stdout } = await fetch(path, "good");
      assert.deepEqual([status, installed(), asked], [0, "the program", [path, "good"]]);
      assert.ok(stdout.startsWith(`note kubelet came from ${url("good")}, after: ${url(path)}: `), stdout);
      assert.match(stdout, reason);
    });
  }

  it("gives each URL with its reason when all fail", async () => {
    const { status, stderr } = await fetch("missing", "wrong");
    const [heading, first, second] = stderr.split("\n");
    assert.deepEqual([status, heading], [1, "no source has kubelet:"]);
    assert.match(first, new RegExp(`^ ${url("missing")}: .*404`));
    assert.equal(second, ` ${url("wrong")}: its SHA-256 is ${sha256("another program")}, not ${sum}`);
  });

  it("takes from an archive only the programs that are wanted", async () => {
    assert.equal((await fetchArchive("archive")).status, 0);
    assert.deepEqual(readdirSync(join(store, sha256(archives.archive))), ["etcd"]);
  });

  it("unpacks nothing whose sum is wrong", async () => {
    assert.equal((await fetchArchive("other-archive")).status, 1);
    const partial = `${sha256(archives.archive)}.partial`;
    assert.deepEqual(readdirSync(store, { recursive: true }).sort(), [partial, join(partial, "download")]);
  });

  it("reuses a verified copy, but not a failed one", async () => {
    const statuses = [];
    for (const path of ["wrong", "good", "missing"]) statuses.push((await fetch(path)).status);
    assert.deepEqual([statuses, asked, installed()], [[1, 0, 0], ["wrong", "good"], "the program"]);
  });

  it("frees the space of releases that are no longer wanted", async () => {
    await fetch("good");
    await fetchArchive("archive");
    await run(["keep_only", sum]);
    assert.deepEqual(readdirSync(store), [sum]);
  });
});
