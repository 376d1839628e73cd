const assert = require("node:assert/strict");
const { readFileSync } = require("node:fs");
const { join } = require("node:path");
const { setTimeout: sleep } = require("node:timers/promises");
const { atConsole, findMachine, powerOff, powerOn } = require("../../dist/lab/power");
const { clientIdentity } = require("../../dist/providers/dynamic/certificates");
const { writeOnce } = require("../../dist/providers/dynamic/etcd-once");
const { Etcd } = require("../../dist/remote/etcd");
const { SshConnection } = require("../../dist/remote/ssh");
const { etcdLeader, eventually, names, taintsOf, TestCluster } = require("../support/cluster");
const { endsByContract, keepsContract } = require("../support/contract");
const { hostInventory } = require("../support/host");

describe("the default cluster", () => {
  let cluster, inventory, progress;
  const group = {
    labels: { tier: "web", "node-role.kubernetes.io/worker": "" },
    taints: ["slow=yes:PreferNoSchedule"],
  };

  const cloud = {
    cluster: () => cluster,
    minions: (count) => ({ minions: { default: { ...group, count } } }),
    lose: ({ name }) => powerOff(name),
    assertEmpty: async () => assert.deepEqual(await hostInventory(), inventory),
  };

  before(async () => {
    inventory = await hostInventory();
    cluster = await TestCluster.create("ha", { zones: ["a", "b", "c"], minions: { default: group } });
    progress = await cluster.up();
  });
  after(() => cluster?.stack.remove());

  /** Starts a write every 0.2 s. Writes work again from the first of five successes in a row, which luck cannot fake. */
  async function secondsUntilWritable(fault) {
    await fault();
    const started = performance.now();
    const ends = await Promise.all(
      Array.from({ length: 40 }, async (_, index) => {
        await sleep(index * 200);
        const write = cluster.write(`after-${process.hrtime.bigint()}`, 3);
        return write.then(
          () => (performance.now() - started) / 1000,
          () => undefined,
        );
      }),
    );
    return Math.min(...ends.filter((_, index) => index < 36 && ends.slice(index, index + 5).every(Boolean)));
  }

  const settled = () => eventually(120, () => cluster.command("status")).then(() => cluster.validate());

  it("has 2 balancers, 3 masters and 2 minions", () => {
    assert.deepEqual([cluster.balancers.length, cluster.masters.length, cluster.minions.length], [2, 3, 2]);
  });

  it("printed each machine's progress", () => {
    for (const name of names(cluster.machines)) assert.match(progress, new RegExp(`${name}: start `));
  });

  keepsContract(cloud);

  it("spreads masters over zones, and labels and taints every node", async () => {
    const nodes = await cluster.nodes();
    const labelsOf = ({ name }) => nodes[name].metadata.labels;
    assert.deepEqual(
      cluster.masters.map((master) => labelsOf(master)["topology.kubernetes.io/zone"]),
      ["a", "b", "c"],
    );
    for (const { name } of cluster.masters) {
      assert.deepEqual(taintsOf(nodes[name]), [{ key: "node-role.kubernetes.io/control-plane", effect: "NoSchedule" }]);
    }
    for (const minion of cluster.minions) {
      const {
        tier,
        "node-role.kubernetes.io/worker": role,
        "topology.kubernetes.io/region": region,
      } = labelsOf(minion);
      assert.deepEqual([tier, role, region], ["web", "", "RegionOne"]);
      assert.deepEqual(taintsOf(nodes[minion.name]), [{ key: "slow", value: "yes", effect: "PreferNoSchedule" }]);
    }
  });

  it("runs two DNS replicas on different nodes, from the region's registry", async () => {
    const pods = await cluster.api.list("/api/v1/namespaces/kube-system/pods");
    assert.equal(new Set(pods.map(({ spec }) => spec.nodeName)).size, 2);
    for (const { spec } of pods)
      assert.match(spec.containers[0].image, /^198\.18\.0\.1:5000\/coredns\/coredns:.*@sha256:/);
  });

  it("keeps a minion's containers on its 25 GB volume", async () => {
    const [, size] = (
      await atConsole(cluster.minions[0].name, "df --output=size --block-size G /var/lib/containerd")
    ).split("\n");
    assert.equal(size.trim(), "25G");
  });

  it("runs the control plane without root", async () => {
    const owners = await atConsole(
      cluster.masters[0].name,
      "ps -o user:32= -C etcd,kube-apiserver,kube-controller,kube-scheduler | sort",
    );
    assert.deepEqual(owners.split("\n"), ["etcd", "kube-apiserver", "kube-controller-manager", "kube-scheduler"]);
  });

  it("keeps secrets out of its output, its state, user-data, machines' logs, and minions", async () => {
    const pki = await cluster.pki();
    const keys = [...Object.values(pki.authorities), pki.serviceAccount, pki.ssh].map(
      ({ privateKey }) => privateKey.split("\n")[2],
    );
    const secrets = [...keys, ...pki.encryptionKeys];
    const state = JSON.stringify(await cluster.resources());
    const logs = await Promise.all(cluster.machines.map(({ name }) => atConsole(name, "journalctl --output cat")));
    const userData = cluster.machines.map(({ name }) =>
      readFileSync(join(findMachine(name), "seed/user-data"), "utf8"),
    );
    const minionFiles = await atConsole(
      cluster.minions[0].name,
      "grep -rI '' /etc/kubernetes /var/lib/flotilla /var/lib/cloud",
    );
    for (const text of [progress, state, ...logs]) assert.doesNotMatch(text, /PRIVATE KEY/);
    for (const text of [progress, state, minionFiles, ...logs, ...userData])
      assert.ok(!secrets.some((secret) => text.includes(secret)));
    assert.doesNotMatch(minionFiles, /etcd/);
  });

  it("has retired the host key that user-data holds", async () => {
    const [{ name, sshAddress }] = cluster.minions;
    const identity = (await cluster.resources()).find(({ outputs }) => outputs?.out?.name === name).outputs.out;
    const target = { host: sshAddress, privateKey: (await cluster.pki()).ssh.privateKey };
    await assert.rejects(SshConnection.open({ ...target, hostKeys: [identity.firstHostKey] }), /verification failed/);
    assert.equal(await atConsole(name, "cat /etc/ssh/ssh_host_ed25519_key.pub"), identity.hostKey);
  });

  async function raceToWrite(key, valueOf) {
    const identity = await clientIdentity(await cluster.pki(), { authority: "etcd", commonName: "test" });
    const members = cluster.masters.map(({ address }) => new Etcd(`https://${address}:2379`, identity));
    const writers = Array.from({ length: 20 }, (_, index) =>
      writeOnce([async () => members[index % 3]], key, valueOf(index)),
    );
    return { outcomes: await Promise.allSettled(writers), stored: await members[0].get(key) };
  }

  it("lets one of 20 racing writers of different values write a key, and tells 19 of the conflict", async () => {
    const { outcomes, stored } = await raceToWrite("/test/different", String);
    assert.equal(outcomes.filter(({ reason }) => /^Conflict/.test(reason?.message)).length, 19);
    assert.equal(stored, String(outcomes.findIndex(({ status }) => status === "fulfilled")));
  });

  it("lets one of 20 racing writers of the same value write a key, and 19 adopt it", async () => {
    const { outcomes, stored } = await raceToWrite("/test/same", () => "één");
    assert.deepEqual(outcomes.map(({ value }) => value.created).sort(), [...Array(19).fill(false), true]);
    assert.equal(stored, "één");
  });

  it("has recorded its network in etcd, which nobody can write over", async () => {
    const { outcomes, stored } = await raceToWrite("/flotilla/network", () => "{}");
    assert.ok(outcomes.every(({ status }) => status === "rejected"));
    assert.deepEqual(JSON.parse(stored), {
      Network: "10.100.0.0/16",
      SubnetLen: 24,
      Backend: { Type: "vxlan" },
      ServiceNetwork: "10.254.0.0/16",
    });
  });

  it("keeps every machine when its stack is renamed", async () => {
    await cluster.stack.run("pulumi", "stack", "rename", "renamed");
    const preview = await cluster.stack
      .run("pulumi", "preview")
      .finally(() => cluster.stack.run("pulumi", "stack", "rename", "ha"));
    assert.doesNotMatch(preview, /to (create|replace|delete)/);
  });

  it("refuses a new pod or Service range before it makes or touches anything", async () => {
    const { length } = await cluster.resources();
    const change = {
      network: { podCidr: "10.101.0.0/16", serviceCidr: "10.253.0.0/16" },
      minions: { default: { ...group, count: 3 } },
    };
    const output = await cluster.refused(change, "up", "--yes", "--skip-preview");
    assert.match(output, /network\.podCidr is "10\.101\.0\.0\/16", and was "10\.100\.0\.0\/16"/);
    assert.match(output, /network\.serviceCidr is "10\.253\.0\.0\/16"/);
    assert.equal((await cluster.resources()).length, length);
    await cluster.up({ network: {}, minions: { default: group } }, "--expect-no-changes");
  });

  it("keeps the API's address and the pods' routes when systemd-networkd restarts", async () => {
    const holder = await cluster.holderOfAddress();
    const [minion] = cluster.minions;
    const restart = "systemctl restart systemd-networkd; /lib/systemd/systemd-networkd-wait-online --interface host0";
    const routes = await atConsole(minion.name, "ip route show root 10.100.0.0/16");
    const log = await atConsole(holder.name, "journalctl --unit keepalived --output cat");
    for (const { name } of [holder, minion]) await atConsole(name, restart);
    assert.equal(await atConsole(minion.name, "ip route show root 10.100.0.0/16"), routes);
    assert.deepEqual(await cluster.holderOfAddress(), holder);
    assert.equal(await atConsole(holder.name, "journalctl --unit keepalived --output cat"), log);
  });

  it("takes writes within 5 s of losing the balancer that holds its address", async () => {
    const { name } = await cluster.holderOfAddress();
    const seconds = await secondsUntilWritable(() => powerOff(name)).finally(() => powerOn(name));
    console.log(`      (${seconds.toFixed(1)} s)`);
    assert.ok(seconds < 5, `it took ${seconds} s`);
    await eventually(60, () => atConsole(name, "systemctl is-active haproxy && systemctl is-active keepalived"));
  });

  it("takes writes within 5 s of losing the master that leads etcd, which `validate` then names", async () => {
    const { name } = await etcdLeader(cluster.masters);
    try {
      const seconds = await secondsUntilWritable(() => powerOff(name));
      console.log(`      (${seconds.toFixed(1)} s)`);
      assert.ok(seconds < 5, `it took ${seconds} s`);
      const { ok, output } = await cluster.flotilla("validate");
      assert.equal(ok, false);
      assert.match(output, new RegExp(`^FAIL  master ${name} `, "m"));
    } finally {
      await powerOn(name);
    }
  });

  it("works again after a master and a minion reboot", async () => {
    const rebooting = names([cluster.masters[0], cluster.minions[0]]);
    const startOf = (name) => atConsole(name, "systemctl show --value --property UserspaceTimestampMonotonic");
    await settled();
    await cluster.pod("stubborn", rebooting[1]);
    const starts = await Promise.all(rebooting.map(startOf));
    // The consoles stay open, and must not hold up the shutdown.
    await Promise.allSettled(rebooting.map((name) => atConsole(name, "systemctl --no-block reboot; sleep 200")));
    await eventually(180, async () => {
      for (const [index, name] of rebooting.entries()) assert.notEqual(await startOf(name), starts[index]);
    });
    await settled();
    assert.match(await atConsole(rebooting[1], "findmnt --noheadings /var/lib/containerd"), /ext4/);
  });

  it("is started again by `up --refresh` after every machine has lost power", async () => {
    await cluster.write("survivor");
    await Promise.all(names(cluster.machines).map(powerOff));
    await cluster.up({}, "--refresh");
    assert.match(await cluster.kubectl("get", "configmap", "survivor"), /survivor/);
  });

  endsByContract(cloud);
});
