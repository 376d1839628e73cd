const assert = require("node:assert/strict");
const { imageOf, locate, nearestFirst, pin, requireUpgradable } = require("../../dist/model/release");
const catalogue = require("../../model/catalogue.json");
const { release } = require("../support/fixtures");

const request = (changes) => ({ versions: {}, images: {}, ...changes });

describe("pinning", () => {
  const older = {
    versions: { ...catalogue.versions, kubernetes: "1.33.2", containerd: "2.0.1" },
    images: { ...catalogue.images, coredns: "registry.k8s.io/coredns/coredns:v1.11.0" },
  };

  it("gives a new cluster the catalogue's defaults", () => {
    assert.deepEqual(pin(request()), { versions: catalogue.versions, images: catalogue.images });
  });

  it("upgrades no cluster when Flotilla's defaults move on", () => {
    for (const version of [undefined, "1.33", "1.33.2"]) assert.deepEqual(pin(request({ version }), older), older);
  });

  it("takes a minor version's newest patch, by number", () => {
    assert.equal(pin(request({ version: "1.32" })).versions.kubernetes, "1.32.13");
  });

  it("needs the patch of a version that the catalogue lacks", () => {
    assert.throws(() => pin(request({ version: "1.99" })), /version is "1.99": .*name its patch, as in 1.99.0/);
    assert.equal(pin(request({ version: "1.99.0" })).versions.kubernetes, "1.99.0");
  });

  it("brings the rest forward with Kubernetes, and never back", () => {
    const pinned = { ...older, versions: { ...older.versions, runc: "9.0.0" } };
    assert.deepEqual(pin(request({ version: "1.34.3" }), pinned), {
      versions: { ...catalogue.versions, kubernetes: "1.34.3", runc: "9.0.0" },
      images: catalogue.images,
    });
  });

  const upgrade = (wanted, running = older) =>
    requireUpgradable(running.versions, pin(request(wanted), running).versions);

  it("refuses to skip a minor version, and names the next", () => {
    assert.throws(() => upgrade({ version: "1.35.0" }), /runs 1.33.2, and cannot skip.*to 1.34 first/);
  });

  it("goes back a patch, but not a minor version", () => {
    upgrade({ version: "1.33.1" });
    assert.throws(() => upgrade({ version: "1.32.9" }), /version is "1.32.9": .*cannot go back/);
  });

  it("holds etcd to the same rules", () => {
    const pinned = { ...older, versions: { ...older.versions, etcd: "3.6.1" } };
    const to = (etcd) => () => upgrade({ versions: { etcd } }, pinned);
    assert.throws(to("3.5.9"), /releases.versions.etcd is "3.5.9": .*cannot go back/);
    assert.throws(to("3.8.0"), /Upgrade to 3.7 first/);
  });

  it("forgets an image's override once it is removed", () => {
    const overriding = request({ images: { pause: "a.example/pause:1" } });
    assert.equal(pin(request({}), pin(overriding), overriding).images.pause, pin(request({})).images.pause);
  });

  it("changes only what is overridden", () => {
    assert.deepEqual(pin(request({ versions: { runc: "1.2.0" }, images: { pause: "a.example/pause:1" } }), older), {
      versions: { ...older.versions, runc: "1.2.0" },
      images: { ...older.images, pause: "a.example/pause:1" },
    });
  });
});

describe("sources", () => {
  const path = "dl.k8s.io/release/v1.34.3/bin/linux/arm64/kubelet";
  const key = "kubelet/1.34.3/arm64";
  const pins = pin(request({ version: "1.34.3" }));
  const kubelet = (changes) =>
    locate("kubelet", { pins, architecture: "arm64", mirrors: [], urls: {}, checksums: {}, ...changes });
  const byRegion = { west: "W", north: "N", east: "E" };

  it("are tried in the stack's region first, then by name", () => {
    assert.deepEqual(nearestFirst(byRegion, "north", true), ["N", "E", "W"]);
    assert.deepEqual(nearestFirst(byRegion, undefined, true), ["E", "N", "W"]);
  });

  it("stay in the stack's region when fallback is off", () => {
    assert.deepEqual(nearestFirst(byRegion, "west", false), ["W"]);
  });

  it("are the official ones when there is no mirror", () => {
    assert.deepEqual(kubelet().urls, [`https://${path}`]);
  });

  it("are the mirrors alone, in order and with the catalogue's sum, when there are any", () => {
    const { urls, sha256 } = kubelet({ mirrors: ["https://b.example/x", "http://a.example"] });
    assert.deepEqual(urls, [`https://b.example/x/${path}`, `http://a.example/${path}`]);
    assert.equal(sha256, catalogue.checksums[key]);
  });

  it("can be the user's own build, but only with its own sum", () => {
    const urls = { kubelet: "https://own.example/{version}/{arch}/kubelet" };
    const found = kubelet({ urls, checksums: { [key]: "own" }, mirrors: ["http://a.example"] });
    const own = "own.example/1.34.3/arm64/kubelet";
    assert.deepEqual([found.urls, found.sha256], [[`http://a.example/${own}`, `https://${own}`], "own"]);
    assert.throws(() => kubelet({ urls }), /releases.checksums, as kubelet\/1.34.3\/arm64/);
  });

  it("of images move to the nearest registry, and keep their path and digest", () => {
    const images = { coredns: "registry.k8s.io/coredns/coredns:v1@sha256:abc" };
    const registries = ["http://near.example:5000/k8s", "https://far.example/k8s"];
    assert.equal(imageOf(release({ images }), "coredns"), images.coredns);
    assert.equal(
      imageOf(release({ images, registries }), "coredns"),
      "near.example:5000/k8s/coredns/coredns:v1@sha256:abc",
    );
  });
});
