const assert = require("node:assert/strict");
const { createHash } = require("node:crypto");
const { once } = require("node:events");
const { mkdtempSync, readFileSync, rmSync, writeFileSync } = require("node:fs");
const { createServer } = require("node:http");
const { tmpdir } = require("node:os");
const { join } = require("node:path");
const {
  architectures,
  artifactNames,
  checksumKey,
  componentOf,
  imageNames,
  officialSource,
} = require("../../dist/model/artifacts");
const { refreshCatalogue, upstreamAt } = require("../../dist/scripts/refresh-catalogue");
const committed = require("../../model/catalogue.json");

const programs = artifactNames.filter((name) => componentOf(name) === "kubernetes");
const keysOf = (name, version) => architectures.map((each) => checksumKey(name, version, each));
const releaseKeys = (version) => programs.flatMap((name) => keysOf(name, version));
const releasesIn = ({ checksums }) => {
  const parts = Object.keys(checksums).map((key) => key.split("/"));
  return [...new Set(parts.filter(([name]) => programs.includes(name)).map((each) => each[1]))];
};

describe("the catalogue", () => {
  const keys = Object.keys(committed.checksums);

  it("holds SHA-256 sums of known artifacts, sorted by key", () => {
    for (const key of keys) {
      const [name, version, architecture] = key.split("/");
      assert.ok(artifactNames.includes(name) && architectures.includes(architecture), key);
      assert.match(version, /^\d+\.\d+\.\d+$/, key);
      assert.match(committed.checksums[key], /^[0-9a-f]{64}$/, key);
    }
    assert.deepEqual(keys, keys.toSorted());
  });

  it("has all five programs on both architectures for each Kubernetes version", () => {
    assert.equal(releaseKeys("1.32.0").length, 10);
    for (const key of releasesIn(committed).flatMap(releaseKeys)) {
      assert.ok(key in committed.checksums, `${key} is missing`);
    }
  });

  it("gives no two files the same sum", () => {
    assert.equal(new Set(Object.values(committed.checksums)).size, keys.length);
  });

  it("has sums for every default version but flannel's, which publishes none", () => {
    for (const name of artifactNames.filter((each) => componentOf(each) !== "flannel")) {
      for (const key of keysOf(name, committed.versions[componentOf(name)])) {
        assert.ok(key in committed.checksums, `${key} is missing`);
      }
    }
  });

  it("pins every image by digest", () => {
    assert.deepEqual(Object.keys(committed.images), imageNames);
    for (const image of Object.values(committed.images)) {
      assert.match(image, /^registry\.k8s\.io\/[\w/-]+:[\w.-]+@sha256:[0-9a-f]{64}$/);
    }
  });
});

describe("refreshing the catalogue", () => {
  const sumOf = ({ url }) => createHash("sha256").update(url).digest("hex");
  let folder, file, markers, upstream;

  const text = () => readFileSync(file, "utf8");
  const read = () => JSON.parse(text());
  const write = (kubernetes, checksums = {}) => {
    const versions = { ...committed.versions, kubernetes };
    writeFileSync(file, JSON.stringify({ ...committed, versions, checksums }));
  };

  beforeEach(() => {
    folder = mkdtempSync(join(tmpdir(), "flotilla-catalogue-"));
    file = join(folder, "catalogue.json");
    write("1.32.0");
    markers = {
      "stable.txt": "v1.33.1\n",
      "stable-1.32.txt": "v1.32.2",
      "stable-1.33.txt": "v1.33.1",
    };
    upstream = { marker: async (name) => markers[name], checksum: async (each) => sumOf(each) };
  });

  afterEach(() => rmSync(folder, { recursive: true }));

  it("adds every patch of every minor from 1.32 to the newest", async () => {
    await refreshCatalogue(file, upstream);
    assert.deepEqual(releasesIn(read()), ["1.32.0", "1.32.1", "1.32.2", "1.33.0", "1.33.1"]);
    for (const key of releasesIn(read()).flatMap(releaseKeys)) {
      assert.equal(read().checksums[key], sumOf(officialSource(...key.split("/"))), key);
    }
  });

  it("adds the default version of every other artifact", async () => {
    await refreshCatalogue(file, upstream);
    for (const name of artifactNames.filter((each) => !programs.includes(each))) {
      for (const key of keysOf(name, committed.versions[componentOf(name)])) {
        assert.equal(read().checksums[key], sumOf(officialSource(...key.split("/"))), key);
      }
    }
  });

  it("moves the default to the newest patch of its own minor, and nothing else", async () => {
    markers["stable-1.32.txt"] = "v1.32.10";
    await refreshCatalogue(file, upstream);
    assert.deepEqual(read().versions, { ...committed.versions, kubernetes: "1.32.10" });
    assert.deepEqual(read().images, committed.images);
  });

  it("keeps the default when the marker is behind it", async () => {
    write("1.32.5");
    await refreshCatalogue(file, upstream);
    assert.equal(read().versions.kubernetes, "1.32.5");
  });

  it("never changes or drops a sum", async () => {
    const pinned = { "kubelet/1.32.0/amd64": "a".repeat(64), "etcd/3.5.0/arm64": "b".repeat(64) };
    write("1.32.0", pinned);
    await refreshCatalogue(file, upstream);
    for (const [key, sum] of Object.entries(pinned)) assert.equal(read().checksums[key], sum);
  });

  it("lists what it changed", async () => {
    await refreshCatalogue(file, upstream);
    markers["stable-1.32.txt"] = "v1.32.3";
    assert.deepEqual(await refreshCatalogue(file, upstream), [
      ...releaseKeys("1.32.3").map((key) => `added ${key} ${read().checksums[key]}`),
      "moved the default from 1.32.2 to 1.32.3",
    ]);
  });

  it("writes sorted keys, and the same bytes when nothing is new", async () => {
    await refreshCatalogue(file, upstream);
    const keys = Object.keys(read().checksums);
    assert.deepEqual(keys, keys.toSorted());

    const before = text();
    upstream.checksum = async ({ url }) => assert.fail(`asked again for ${url}`);
    assert.deepEqual(await refreshCatalogue(file, upstream), []);
    assert.equal(text(), before);
  });

  it("leaves the file alone and names the artifact when one sum cannot be had", async () => {
    const before = text();
    upstream.checksum = async (source) => {
      if (source.url === officialSource("kubelet", "1.33.1", "arm64").url) throw new Error("404");
      return sumOf(source);
    };
    await assert.rejects(refreshCatalogue(file, upstream), /kubelet\/1\.33\.1\/arm64: 404/);
    assert.equal(text(), before);
  });

  for (const answer of ["v1.33.0-rc.1", "<html>Sign in</html>", "", "v1.34.0"]) {
    it(`refuses "${answer}" as the newest 1.33`, async () => {
      markers["stable-1.33.txt"] = answer;
      await assert.rejects(refreshCatalogue(file, upstream), /stable-1\.33\.txt names/);
    });
  }

  it("reads markers from the release server, and names one that it lacks", async () => {
    const server = createServer((request, response) => {
      const found = request.url === "/release/stable.txt";
      response.writeHead(found ? 200 : 404, { connection: "close" }).end("v1.32.0\n");
    });
    await once(server.listen(0, "127.0.0.1"), "listening");
    try {
      const { marker } = upstreamAt(`http://127.0.0.1:${server.address().port}/release`);
      await assert.rejects(
        refreshCatalogue(file, { ...upstream, marker }),
        /cannot read stable-1\.32\.txt: .* answered 404/,
      );
    } finally {
      server.close();
    }
  });
});
