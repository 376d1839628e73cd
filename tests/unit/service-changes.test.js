const assert = require("node:assert/strict");
const { changesOf, partsOf } = require("../../dist/model/service");

const now = new Date("2027-01-01T00:00:00Z");

const service = ({ config = "a", labels = "a", names = ["a"], issuer = "a", sha256 = "a" } = {}) => ({
  name: "kubelet",
  files: [
    { path: "/etc/config.yaml", content: config },
    { path: "/etc/labels.env", content: labels, passive: true },
  ],
  certificates: [{ path: "/etc/server", request: { authority: "kubernetes", commonName: "a", names }, issuer }],
  programs: [{ path: "/bin/kubelet", artifact: "kubelet", member: "kubelet", sha256 }],
});

const record = { parts: partsOf(service()), renewAt: "2027-06-01T00:00:00Z" };
const healthy = { record, intact: true, active: true };
const changes = (wanted, found, time = now) =>
  changesOf([service(wanted)], { kubelet: { ...healthy, ...found } }, time);
const summary = (...args) =>
  changes(...args)
    .map(({ action, reason }) => `${action}: ${reason}`)
    .join();

describe("a service", () => {
  it("is left alone when nothing changed", () => {
    assert.deepEqual(changes(), []);
  });

  it("is installed when new, and removed when no longer wanted", () => {
    const actions = changesOf([service()], { flannel: healthy }, now).map(({ service, action }) => [service, action]);
    assert.deepEqual(actions, [
      ["kubelet", "install"],
      ["flannel", "remove"],
    ]);
  });

  it("restarts for its own files, and for no other service's", () => {
    const wanted = [service({ config: "b" }), { ...service(), name: "etcd" }];
    assert.deepEqual(changesOf(wanted, { kubelet: healthy, etcd: healthy }, now), [
      { service: "kubelet", action: "restart", reason: "config.yaml changed", upgrade: false },
    ]);
  });

  it("is upgraded when its program changes", () => {
    assert.deepEqual(changes({ sha256: "b" }), [
      { service: "kubelet", action: "restart", reason: "kubelet changed", upgrade: true },
    ]);
  });

  it("restarts when one of its files is no longer wanted", () => {
    assert.equal(summary({}, { record: { parts: { ...record.parts, "/etc/old": "a" } } }), "restart: old changed");
  });

  it("keeps running when a file that it reads only once changes", () => {
    assert.equal(summary({ labels: "b" }), "write: labels.env changed");
  });

  it("gets a new certificate for a new name or a new authority", () => {
    assert.equal(summary({ names: ["a", "b"] }), "restart: server.crt changed");
    assert.equal(summary({ issuer: "b" }), "restart: server.crt changed");
  });

  it("renews its certificates once they are due", () => {
    assert.equal(summary({}, {}, new Date(record.renewAt)), "restart: its certificates are due for renewal");
  });

  it("is put right after an edit by hand", () => {
    assert.equal(summary({ labels: "b" }, { intact: false }), "restart: its files were edited on the machine");
  });

  it("is repaired when it is stopped, or its last change was cut short", () => {
    assert.equal(summary({}, { active: false }), "repair: it is not running");
    assert.equal(summary({}, { record: undefined }), "repair: its last change did not finish");
  });
});
