const assert = require("node:assert/strict");
const { once } = require("node:events");
const { get } = require("node:https");
const { atConsole, findMachine, powerOff } = require("../../dist/lab/power");
const { onHost } = require("../../dist/providers/clouds/local/host");
const { etcdMembers, invocations, logins, names, TestCluster } = require("../support/cluster");
const { withoutDowntime, writeThroughout } = require("../support/writer");

async function startWatch({ url, tls }) {
  const [response] = await once(get(`${url}/api/v1/namespaces?watch=true`, { ...tls, agent: false }), "response");
  return response.on("error", () => undefined).resume();
}

describe("a pool of masters", () => {
  let cluster;
  before(async () => {
    cluster = await TestCluster.create("masters", { masters: { count: 1 }, minions: { default: { count: 1 } } });
    await cluster.up();
    await cluster.write("from-the-start");
  });
  after(() => cluster?.stack.remove());

  async function assertWhole(count) {
    assert.equal(cluster.masters.length, count);
    assert.deepEqual(await etcdMembers(cluster.masters[0]), names(cluster.masters).sort());
    assert.deepEqual(Object.keys(await cluster.nodes()).sort(), names([...cluster.masters, ...cluster.minions]).sort());
    await cluster.kubectl("get", "configmap", "from-the-start");
  }

  it("previews who joins, in order, and dials nothing", async () => {
    const before = await logins(cluster.machines);
    const preview = await cluster.preview({ masters: { count: 3 } });
    assert.match(
      preview,
      /1\. new master 1: join etcd, as a learner first.*\n\s*2\. new master 2: join etcd.*\n.*restart haproxy \(haproxy\.cfg changed\)/,
    );
    assert.deepEqual(await logins(cluster.machines), before);
  });

  it("keeps its quorum when growth from 1 to 3 is killed midway and reverted", async () => {
    await withoutDowntime(cluster, async () => {
      await cluster.killedAt({ masters: { count: 3 } }, /master-2-\w+: join etcd/);
      await cluster.up({ masters: { count: 1 } });
    });
    await assertWhole(1);
  });

  it("grows to 3 and 5, and shrinks to 3, without touching a minion, or a service or connection that stays", async () => {
    const staying = cluster.machines;
    const [running, minionLogins] = [await invocations(staying), await logins(cluster.minions)];
    const watch = await startWatch(cluster.api);
    for (const count of [3, 5, 3]) {
      await withoutDowntime(cluster, () => cluster.up({ masters: { count } }));
      await assertWhole(count);
    }
    assert.equal(watch.closed, false, "HAProxy dropped a connection to a master that stayed");
    watch.destroy();
    assert.deepEqual(await invocations(staying), running);
    assert.deepEqual(await logins(cluster.minions), minionLogins);
  });

  it("takes its first master back, under its old name and address, after the machine is deleted", async () => {
    const [first] = cluster.masters;
    await writeThroughout(cluster, async () => {
      await onHost(["delete_machine", findMachine(first.name)]);
      await cluster.up({}, "--refresh");
    });
    assert.deepEqual(cluster.masters[0], first);
    await assertWhole(3);
  });

  it("replaces its first master without reaching it, past a member that was added and never started", async () => {
    const [first, second] = names(cluster.masters);
    await atConsole(
      second,
      "until /etc/kubernetes/etcd/etcdctl.sh member add lost --learner --peer-urls https://127.0.0.9:2380; do sleep 1; done",
    );
    await writeThroughout(cluster, async () => {
      await powerOff(first);
      await cluster.change("replace", first, "--yes");
    });
    assert.notEqual(cluster.masters[0].name, first);
    await assertWhole(3);
  });

  it("shrinks to 1, although the run is killed between a member's removal and its machine's deletion", async () => {
    await withoutDowntime(cluster, async () => {
      await cluster.killedAt({ masters: { count: 1 } }, /: remove the Node/);
      await cluster.up();
    });
    await assertWhole(1);
  });

  it("rolls every master and balancer onto a new flavor, as previewed, although the run is killed midway", async () => {
    const old = names([...cluster.masters, ...cluster.balancers]);
    const flavor = "large";
    assert.match(
      await cluster.preview({ masters: { count: 1, flavor }, balancers: { flavor } }),
      /This needs 3 extra machines/,
    );
    await withoutDowntime(cluster, () =>
      cluster.killedAt({}, /: record that etcd is initialised/).then(() => cluster.up()),
    );
    assert.deepEqual(
      names(cluster.machines).filter((name) => old.includes(name)),
      [],
    );
    await assertWhole(1);
  });

  it("rolls one machine at a time with `flotilla roll`", async () => {
    cluster.stack.configure({ balancers: { flavor: "larger" } });
    const output = await withoutDowntime(cluster, () => cluster.change("roll", "--yes"));
    const events = output
      .match(/LocalMachine \S+ (created replacement|deleted original)/g)
      .map((line) => line.split(" ")[2]);
    assert.deepEqual(events, ["created", "deleted", "created", "deleted"]);
    await cluster.up({}, "--expect-no-changes");
  });

  it("moves HAProxy onto the masters", async () => {
    await withoutDowntime(cluster, () => cluster.up({ balancers: { count: 0 } }));
    await cluster.validate();
  });
});
