const assert = require("node:assert/strict");
const { preflight } = require("../../dist/model/preflight");
const { facts, machine, release, settings } = require("../support/fixtures");

const refusals = (role, found, pool) => [...preflight(machine(role, 0), facts(found), settings(pool))].join("\n");
const running = (distribution, distributionVersion) => ({ distribution, distributionVersion });

describe("preflight", () => {
  for (const system of ["debian 12", "debian 13", "debian ", "ubuntu 22.04", "ubuntu 24.04"]) {
    it(`admits ${system.replace(/ $/, " testing")}`, () => {
      assert.equal(refusals("master", running(...system.split(" "))), "");
    });
  }

  for (const system of ["debian 11", "debian 9", "ubuntu 20.04", "rocky 9.4", "fedora 42"]) {
    it(`refuses ${system} by name`, () => {
      const expected = `it runs ${system}: use an image of Debian 12, Ubuntu 22.04 or later`;
      assert.equal(refusals("balancer", running(...system.split(" "))), expected);
    });
  }

  it("admits arm64 machines to an arm64 pool only", () => {
    const arm = { release: release({ architecture: "arm64" }) };
    assert.equal(refusals("minion", { processor: "aarch64" }, arm), "");
    assert.match(refusals("minion", { processor: "aarch64" }), /processor is aarch64.*architecture is amd64/);
    assert.match(refusals("minion", {}, arm), /processor is x86_64.*architecture is arm64/);
  });

  it("refuses an undersized master, but not a minion of that size", () => {
    assert.match(refusals("master", { cpus: 1 }), /needs 2 CPUs.*it has 1 and 1960 MiB.*masters.flavor/);
    assert.match(refusals("master", { memoryMiB: 980 }), /1700 MiB.*it has 2 and 980 MiB/);
    assert.equal(refusals("minion", { cpus: 1, memoryMiB: 980 }), "");
  });

  it("refuses cgroup v1 from Kubernetes 1.35 on, unless it is allowed", () => {
    const on = (version, cluster) =>
      refusals("minion", { cgroupVersion: 1 }, { release: release({ version }), cluster });
    assert.equal(on("1.34.9"), "");
    assert.match(on("1.35.0"), /cgroup v1, which Kubernetes 1.35.0 refuses.*allowCgroupV1/);
    assert.equal(on("1.35.0", { allowCgroupV1: true }), "");
  });

  it("asks nothing of a balancer that only Kubernetes needs", () => {
    assert.equal(refusals("balancer", { cpus: 1, cgroupVersion: 1, processor: "aarch64" }), "");
  });

  it("refuses a machine that holds another cluster's data", () => {
    assert.equal(refusals("master", { marker: "other-id" }), "it holds the data of another cluster, other-id");
    assert.equal(refusals("master", { marker: "demo-id" }), "");
  });

  it("refuses a machine that does not have its address", () => {
    assert.equal(refusals("master", { interface: "" }), "none of its interfaces has its address, 10.0.0.30");
  });

  it("gives every reason at once", () => {
    assert.equal(refusals("master", { distribution: "rocky", cpus: 1, cgroupVersion: 1 }).split("\n").length, 3);
  });
});
