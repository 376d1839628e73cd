const assert = require("node:assert/strict");
const { provider } = require("../../dist/providers/dynamic/release");
const catalogue = require("../../model/catalogue.json");
const { quietly, sha256 } = require("../support/fixtures");

describe("a pool's release", () => {
  const { fetch } = globalThis;
  const sumUrl = "https://dl.k8s.io/release/v1.34.99/bin/linux/amd64/kubelet.sha256";
  const [first, second] = [sha256("first"), sha256("second")];
  let published, asked;

  const inputs = (request, changes) => ({
    request: { version: "1.34.99", versions: {}, images: {}, ...request },
    names: ["kubelet"],
    architecture: "amd64",
    mirrors: ["https://mirror.example"],
    registries: [],
    urls: {},
    checksums: {},
    ...changes,
  });
  const create = (...args) => quietly(() => provider.create(inputs(...args)));
  const sumIn = ({ out }, name = "kubelet") => out.release.artifacts[name].sha256;

  beforeEach(() => {
    [published, asked] = [{}, []];
    globalThis.fetch = async (url) => {
      asked.push(url);
      const { body, from = url } = published[url] ?? {};
      return Object.defineProperty(new Response(body, { status: body ? 200 : 404 }), "url", { value: from });
    };
  });
  afterEach(() => {
    globalThis.fetch = fetch;
  });

  it("needs no network for a sum that the catalogue or the user gives", async () => {
    assert.equal(sumIn(await create({ version: "1.34.3" })), catalogue.checksums["kubelet/1.34.3/amd64"]);
    assert.equal(sumIn(await create({}, { checksums: { "kubelet/1.34.99/amd64": first } })), first);
    assert.deepEqual(asked, []);
  });

  it("takes an unknown sum once, from the official source and not the mirror, and keeps it", async () => {
    published[sumUrl] = { body: `${first}\n` };
    const created = await create();
    published[sumUrl] = { body: second };
    const updated = await provider.update(created, inputs({}, { mirrors: ["https://other.example"] }));
    assert.deepEqual([sumIn(created), sumIn(updated), asked], [first, first, [sumUrl]]);
    assert.match(updated.out.release.artifacts.kubelet.urls[0], /^https:\/\/other.example\//);
  });

  it("finds its own file in a list of sums", async () => {
    published["https://github.com/opencontainers/runc/releases/download/v1.0.99/runc.sha256sum"] = {
      body: `${second}  runc.arm64\r\n${first} *runc.amd64\r\n`,
    };
    assert.equal(sumIn(await create({ versions: { runc: "1.0.99" } }, { names: ["runc"] }), "runc"), first);
  });

  it("sums the official file itself when its makers publish no sum", async () => {
    published["https://github.com/flannel-io/flannel/releases/download/v0.0.99/flanneld-amd64"] = { body: "first" };
    assert.equal(sumIn(await create({ versions: { flannel: "0.0.99" } }, { names: ["flannel"] }), "flannel"), first);
  });

  it("says which sum to add when the source has none", async () => {
    await assert.rejects(create(), /HTTP 404.*releases.checksums as kubelet\/1.34.99\/amd64/);
    assert.deepEqual(asked, [sumUrl]);
  });

  it("takes no sum that came without TLS", async () => {
    published[sumUrl] = { body: first, from: "http://plain.example/sum" };
    await assert.rejects(create(), /redirected to an address without TLS/);
  });

  it("lets an upgrade that never reached a machine be taken back", async () => {
    const { out } = await provider.update(await create({ version: "1.34.3" }), inputs({ version: "1.33.2" }));
    assert.equal(out.release.versions.kubernetes, "1.33.2");
  });
});
