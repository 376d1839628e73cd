// What every cloud must do. A cloud's suite makes a cluster with 3 masters, and runs these on it.
const assert = require("node:assert/strict");
const { atConsole } = require("../../dist/lab/power");
const { etcdMembers, eventually, invocations, logins, names } = require("./cluster");
const { writeThroughout } = require("./writer");

/**
 * @param cloud.cluster Gives the suite's cluster.
 * @param cloud.minions Gives the config for this many minions in the group `default`.
 * @param cloud.lose Takes a machine away for good, as that cloud would.
 */
function keepsContract(cloud) {
  it("returns from `up` with every node ready, and describes each machine", async () => {
    const cluster = cloud.cluster();
    for (const machine of cluster.machines) {
      assert.deepEqual(Object.keys(machine).sort(), ["address", "externalAddress", "name", "sshAddress", "zone"]);
      assert.ok(Object.values(machine).every(Boolean));
    }
    const rows = (await cluster.kubectl("get", "nodes", "--no-headers")).trim().split("\n");
    const expected = names([...cluster.minions, ...cluster.masters]).map((name) => `${name} Ready`);
    assert.deepEqual(rows.map((row) => row.split(/ +/, 2).join(" ")).sort(), expected.sort());
  });

  it("passes `flotilla validate`, which leaves nothing behind", async () => {
    assert.doesNotMatch(await cloud.cluster().validate(), /^skip/m);
    assert.doesNotMatch(await cloud.cluster().kubectl("get", "namespaces"), /flotilla/);
  });

  it("lets `flotilla ssh` in to a minion", async () => {
    const { stack, minions } = cloud.cluster();
    const [{ name }] = minions;
    assert.equal(
      (await stack.run("flotilla", "ssh", "--stack", stack.name, name.replace(/-\w{5}$/, ""), "hostname")).trim(),
      name,
    );
  });

  it("changes and restarts nothing in a refreshed `up`", async () => {
    const cluster = cloud.cluster();
    const running = await invocations(cluster.machines);
    await cluster.stack.pulumi("refresh", "--yes", "--skip-preview");
    await cluster.up({}, "--expect-no-changes");
    assert.deepEqual(await invocations(cluster.machines), running);
  });

  it("adds a minion and removes it again, without logging in to a master", async () => {
    const cluster = cloud.cluster();
    const [before, visits] = [cluster.minions, await logins(cluster.masters)];
    await cluster.up(cloud.minions(before.length + 1));
    assert.deepEqual(cluster.minions.slice(0, -1), before);
    assert.equal(Object.keys(await cluster.nodes()).length, before.length + 4);
    await cluster.up(cloud.minions(before.length));
    assert.deepEqual(Object.keys(await cluster.nodes()).sort(), names([...before, ...cluster.masters]).sort());
    assert.deepEqual(await logins(cluster.masters), visits);
  });

  it("heals a lost master, loses no write, and leaves the next `up` nothing to do", async () => {
    const cluster = cloud.cluster();
    const [lost, ...others] = cluster.masters;
    await writeThroughout(cluster, async () => {
      await cloud.lose(lost);
      const heal = () => cluster.change("heal", "--once", "--grace", "0");
      await eventually(240, async () => assert.match(await heal(), new RegExp(`Replaced ${lost.name}`)));
    });
    assert.deepEqual(cluster.masters.slice(1), others);
    assert.deepEqual(await etcdMembers(cluster.masters[0]), names(cluster.masters).sort());
    await cluster.up({}, "--expect-no-changes");
  });
}

/** @param cloud.assertEmpty Fails if anything of the cluster is left. */
function endsByContract(cloud) {
  it("deletes nothing while `deletionProtection` is on, even without a preview", async () => {
    const cluster = cloud.cluster();
    await cluster.up({ deletionProtection: true });
    const { length } = await cluster.resources();
    assert.match(await cluster.refused({}, "destroy", "--yes", "--skip-preview"), /deletionProtection[^]*protect/);
    assert.equal((await cluster.resources()).length, length);
    await cluster.up({ deletionProtection: false });
  });

  it("leaves nothing when it is destroyed, even with its API dead", async () => {
    const { masters, stack } = cloud.cluster();
    await Promise.all(masters.map(({ name }) => atConsole(name, "systemctl stop kube-apiserver")));
    await cloud.assertEmpty(await stack.pulumi("destroy", "--yes"));
  });
}

module.exports = { endsByContract, keepsContract };
