const assert = require("node:assert/strict");
const { existsSync } = require("node:fs");
const { atConsole } = require("../../dist/lab/power");
const { taintsOf, TestCluster } = require("../support/cluster");

const oneMachine = { masters: { count: 1, schedulable: true }, balancers: { count: 0 }, minions: {} };

describe("small clusters", () => {
  let single, bare;
  before(async () => {
    single = await TestCluster.create("single", oneMachine);
    bare = await TestCluster.create("bare", { ...oneMachine, masters: { count: 1 }, network: { cni: "none" } });
    await Promise.all([single.up(), bare.up()]);
  });
  after(() => Promise.all([single?.stack.remove(), bare?.stack.remove()]));

  it("runs everything on one machine", async () => {
    assert.equal(single.machines.length, 1);
    assert.deepEqual(taintsOf((await single.nodes())[single.masters[0].name]), []);
    assert.deepEqual((await single.validate()).match(/^skip.*/gm), [
      "skip  pods on different nodes exchange full-size packets: there is one node",
    ]);
  });

  it("does not wait for DNS when no node can run it", async () => {
    assert.match(await bare.kubectl("get", "nodes"), /NotReady/);
    assert.match(await bare.kubectl("get", "pods", "--namespace", "kube-system"), /coredns.*Pending/);
  });

  it("refuses Kubernetes 1.36 on machines with cgroup v1, before it downloads anything", async function () {
    if (existsSync("/sys/fs/cgroup/cgroup.controllers")) this.skip();
    const modern = await TestCluster.create("modern", { ...oneMachine, version: "1.36" });
    const output = await modern.refused({}, "up", "--yes", "--skip-preview").finally(() => modern.stack.remove());
    assert.match(
      output,
      /modern-master-0-\w+ cannot be a master:\s+- it has cgroup v1, which Kubernetes 1\.36\.\d+ refuses/,
    );
    assert.doesNotMatch(output, /download/);
  });

  it("keeps two stacks that were made at once apart", async () => {
    assert.notEqual(single.endpoint, bare.endpoint);
    await assert.rejects(atConsole(single.masters[0].name, `curl --max-time 3 ${bare.endpoint}`), /\((7|28)\)/);
  });

  it("never starts an empty etcd in place of one whose data is gone", async () => {
    const [{ name }] = single.masters;
    await atConsole(
      name,
      "systemctl kill --signal KILL kube-apiserver; systemctl stop etcd; rm -r /var/lib/etcd/member",
    );
    assert.match(
      await single.refused({}, "up", "--yes", "--skip-preview", "--refresh"),
      /No master holds etcd's data.*`flotilla restore`/,
    );
    await assert.rejects(atConsole(name, "timeout 10 systemctl start etcd"));
    assert.equal(await atConsole(name, "find /var/lib/etcd -name '*.wal'"), "");
  });
});
