const assert = require("node:assert/strict");
const { spawn } = require("node:child_process");
const { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } = require("node:fs");
const { tmpdir } = require("node:os");
const { join } = require("node:path");
const { labAddress } = require("../../dist/lab/paths");
const { atConsole, findMachine, powerOff } = require("../../dist/lab/power");
const { conda } = require("../../dist/lab/toolchain");
const { onHost } = require("../../dist/providers/clouds/local/host");
const { awkwardImage } = require("../support/awkward-image");
const { etcdMembers, eventually, names, TestCluster } = require("../support/cluster");
const { deployGuestbook } = require("../support/guestbook");
const { withoutDowntime, writeThroughout } = require("../support/writer");

describe("a cluster in trouble", () => {
  let cluster, guestbook, folder, store, bundle;
  const s3 = {
    url: `http://${labAddress}:9000/backups/prod`,
    accessKeyId: "flotilla",
    secretAccessKey: "s3/secret+for-tests",
  };
  const copies = () => readdirSync(join(folder, "backups/prod")).sort();
  const heal = (...args) => cluster.flotilla("heal", "--once", "--grace", "0", ...args);
  const status = async () => JSON.parse((await cluster.flotilla("status", "--json")).output);
  const has = (name) =>
    cluster.kubectl("get", "configmap", name).then(
      () => true,
      (error) => assert.match(error.message, /NotFound/) ?? false,
    );

  async function createCluster(name, config) {
    cluster = await TestCluster.create(name, config);
    cluster.stack.env.FLOTILLA_BACKUP_PASSPHRASE = "correct horse";
  }

  before(async () => {
    folder = mkdtempSync(join(tmpdir(), "flotilla-s3-"));
    bundle = join(folder, "bundle");
    mkdirSync(join(folder, "backups"));
    const serve = [
      "serve",
      "s3",
      folder,
      "--addr",
      new URL(s3.url).host,
      "--auth-key",
      `${s3.accessKeyId},${s3.secretAccessKey}`,
    ];
    store = spawn(join(await conda("rclone", "rclone"), "bin/rclone"), serve, { stdio: "ignore" });
    await createCluster("trouble", {
      minions: { default: { count: 1 } },
      backups: { everyMinutes: 1, keep: 2, s3 },
      extraArgs: { etcd: { "quota-backend-bytes": 64 * 2 ** 20 } },
    });
    await cluster.up();
    guestbook = await deployGuestbook(cluster);
    await eventually(30, async () => assert.match(await guestbook(cluster, "ada"), /ada/));
  });
  after(async () => {
    store?.kill();
    await cluster?.stack.remove();
    rmSync(folder, { recursive: true });
  });

  describe("`flotilla heal`", () => {
    it("restarts a failed service, and replaces nothing", async () => {
      const [{ name }] = cluster.minions;
      await atConsole(name, "systemctl stop kube-proxy");
      assert.match((await heal()).output, new RegExp(`Restarting kube-proxy on ${name}`));
      await eventually(30, async () => assert.match((await heal("--grace", "1h")).output, /All 6 machines are well/));
    });

    it("does not replace a machine that only it cannot reach", async () => {
      const [{ name }] = cluster.masters;
      const rule = `INPUT --source ${new URL(cluster.endpoint).hostname.replace(/\d+$/, "2")} --protocol tcp --dport 22 --jump REJECT`;
      await atConsole(name, `iptables --insert ${rule}`);
      const { output } = await heal();
      await atConsole(name, `iptables --delete ${rule}`);
      assert.match(output, /All 6 machines are well/);
    });

    it("breaks no lock, and does not count that against its next repair", async () => {
      const [{ name }] = cluster.minions;
      await atConsole(name, "mv /usr/local/bin/kube-proxy /root; systemctl stop kube-proxy");
      await heal();
      const lock = join(cluster.stack.folder, ".pulumi/locks/organization/flotilla/trouble");
      mkdirSync(lock, { recursive: true });
      writeFileSync(
        join(lock, "other.json"),
        JSON.stringify({ pid: 1, username: "ada", hostname: "elsewhere", timestamp: new Date() }),
      );
      assert.match((await heal()).output, /The stack is locked/);
      rmSync(join(lock, "other.json"));
      await atConsole(name, "mv /root/kube-proxy /usr/local/bin; systemctl restart kube-proxy");
      assert.doesNotMatch(
        await cluster.kubectl("get", "configmap", "flotilla-heal", "--namespace=kube-system", "--output=yaml"),
        /attempts/,
      );
    });

    it("replaces a master whose services have stopped for good, but not while config has other changes", async () => {
      const [{ name }] = cluster.masters;
      await eventually(90, async () => assert.ok((await status()).lastBackup));
      await writeThroughout(cluster, async () => {
        await atConsole(
          name,
          "cd /etc/systemd/system; ln -sf /dev/null etcd.service; ln -sf /dev/null kube-apiserver.service; systemctl daemon-reload; systemctl stop kube-apiserver etcd",
        );
        assert.match((await heal()).output, /Restarting etcd, kube-apiserver/);
        cluster.stack.configure({ allowPrivileged: false });
        assert.match(
          (await heal()).output,
          /Doing nothing: `pulumi preview` shows changes that are not repairs, to: Roster cluster/,
        );
        cluster.stack.configure({ allowPrivileged: true });
        assert.match(await cluster.change("heal", "--once", "--grace", "0"), new RegExp(`Replacing ${name}`));
      });
      assert.ok(!names(cluster.masters).includes(name));
      assert.deepEqual(await etcdMembers(cluster.masters[0]), names(cluster.masters).sort());
      assert.match(await guestbook(cluster, "grace"), /ada\ngrace$/);
      await cluster.up({}, "--expect-no-changes");
    });

    it("leaves the new master with snapshots from before it was made", async () => {
      const [{ name }] = cluster.masters;
      const files = (await atConsole(name, "ls /var/lib/etcd-snapshots")).split("\n");
      assert.ok(
        files.some((file) => file.endsWith(".db") && !file.includes(name)),
        files.join(),
      );
    });

    it("replaces a balancer that has lost power", async () => {
      const { name } = await cluster.holderOfAddress();
      await powerOff(name);
      const { healthy, machines, lastHeal } = await status();
      assert.deepEqual(
        [healthy, machines.filter((machine) => !machine.healthy).map((machine) => machine.name)],
        [false, [name]],
      );
      assert.ok(Date.now() - Date.parse(lastHeal) < 600_000);
      assert.match((await heal("--grace", "1h")).output, /has \d+ s to recover/);
      await cluster.change("heal", "--once", "--grace", "0");
      assert.ok(!names(cluster.balancers).includes(name));
    });

    it("recovers etcd from a full quota", async () => {
      const path = "/api/v1/namespaces/default/configmaps";
      await cluster.write("filler");
      const fill = async (round) =>
        cluster.api.patch(`${path}/filler`, { data: { text: String(round % 10).repeat(900_000) } });
      await assert.rejects(async () => {
        for (let round = 0; round < 200; round++) await fill(round);
      }, /space exceeded/);
      assert.match((await heal()).output, /drop etcd's history(.*\n.*defragment etcd){3}/);
      await eventually(20, () => cluster.api.delete(`${path}/filler`));
      await cluster.write("room-again");
    });
  });

  it("runs a command through `flotilla ssh`", async () => {
    const [{ name }] = cluster.minions;
    assert.equal((await cluster.stack.run("flotilla", "ssh", name, "--", "sudo", "-n", "hostname")).trim(), name);
  });

  it("drains, reboots and verifies machines one at a time, without downtime, while `heal` leaves them alone", async () => {
    const chosen = names([await cluster.holderOfAddress(), cluster.masters[1]]);
    const boots = () => Promise.all(chosen.map((name) => atConsole(name, "cat /proc/sys/kernel/random/boot_id")));
    const before = await boots();
    const watching = cluster.stack.start("flotilla", "heal", "--interval", "2", "--grace", "1h");
    await withoutDowntime(cluster, () => cluster.command("reboot", ...chosen, "--yes")).finally(() =>
      watching.child.kill(),
    );
    assert.match(watching.output(), new RegExp(`${chosen[1]} is being rebooted, and is left alone`));
    assert.doesNotMatch(watching.output(), /Restarting|Replacing/);
    assert.deepEqual(
      (await boots()).filter((id) => before.includes(id)),
      [],
    );
    assert.equal((await cluster.nodes())[chosen[1]].spec.unschedulable, undefined);
  });

  it("updates a machine's packages with `reboot --patch`", async () => {
    const { name } = cluster.balancers[0];
    await awkwardImage();
    const pretendOld = "sed -i '/^Package: haproxy$/,/^$/ s/^Version: .*/Version: 1.0/' /var/lib/dpkg/status";
    await atConsole(
      name,
      `${pretendOld}; rm -f /etc/apt/sources.list.d/*; echo 'deb [trusted=yes] http://${labAddress}:8080/apt ./' >/etc/apt/sources.list`,
    );
    await withoutDowntime(cluster, () => cluster.command("reboot", name, "--patch", "--yes"));
    assert.match(await atConsole(name, "dpkg-query --show haproxy"), /haproxy\s+2\./);
  });

  describe("backups", () => {
    it("are taken on time, pruned, and copied to S3, whose key is in no plain state", async () => {
      const { name } = cluster.masters[2];
      await eventually(120, async () => assert.ok(copies().filter((file) => file.includes(name)).length > 2));
      assert.equal(await atConsole(name, "ls /var/lib/etcd-snapshots/*.db | wc -l"), "2");
      assert.ok((await status()).lastBackupOffCluster);
      assert.ok(!JSON.stringify(await cluster.resources()).includes(s3.secretAccessKey));
    });

    it("never fill etcd's disk: old ones make room, and the last is kept", async () => {
      const script = `
        mount -t tmpfs -o size=200m tmpfs /var/lib/etcd-snapshots; trap 'cd /; umount /var/lib/etcd-snapshots' EXIT
        cd /var/lib/etcd-snapshots; touch 1.db 2.db 3.db
        ! systemctl start flotilla-backup.service 2>/dev/null
        ls; journalctl --unit flotilla-backup --output cat | grep -m 1 -o 'no room for a snapshot'`;
      assert.equal(await atConsole(cluster.masters[1].name, script), "3.db\nno room for a snapshot");
    });

    it("are refused when damaged, and never restored without consent", async () => {
      await cluster.kubectl("create", "secret", "generic", "kept", "--from-literal", "password=open-sesame");
      await cluster.command("backup", bundle);
      const damaged = join(folder, "damaged");
      for (const file of [bundle, join(folder, "backups/prod", copies()[0])]) {
        const bytes = readFileSync(file);
        bytes[bytes.length >> 1] ^= 1;
        writeFileSync(damaged, bytes);
        assert.match((await cluster.flotilla("restore", damaged, "--yes")).output, /damaged/);
      }
      assert.match((await cluster.flotilla("restore", bundle)).output, /Nothing was changed\. Pass --yes/);
    });

    it("bring a cluster back from the loss of its quorum, which `heal` leaves alone", async () => {
      const [survivor, ...lost] = names(cluster.masters);
      await cluster.write("before-snapshot");
      await atConsole(survivor, "systemctl stop flotilla-backup.timer; systemctl start flotilla-backup.service");
      await cluster.write("after-snapshot");
      await Promise.all(lost.map(powerOff));
      assert.match((await heal()).output, /Doing nothing: etcd has lost its quorum/);
      await cluster.change("restore", "--yes");
      assert.deepEqual([await has("before-snapshot"), await has("after-snapshot")], [true, false]);
      assert.match(await atConsole(survivor, "ls /var/lib/etcd.aside/*/snap"), /db/);
      assert.deepEqual(await etcdMembers(cluster.masters[0]), names(cluster.masters).sort());
    });

    it("bring it back from the loss of every master, while its pods carry on", async () => {
      const { resourceVersion } = (await cluster.api.get("/api/v1/namespaces")).metadata;
      for (const { name } of cluster.masters) await onHost(["delete_machine", findMachine(name)]);
      await cluster.change("restore", bundle, "--yes");
      assert.ok(
        Number((await cluster.api.get("/api/v1/namespaces")).metadata.resourceVersion) > Number(resourceVersion),
      );
      assert.equal(await has("before-snapshot"), false);
      await eventually(90, async () => assert.match(await guestbook(cluster), /ada\ngrace$/));
      await cluster.validate();
    });

    it("bring it back into an empty stack, with its Secrets readable", async () => {
      await cluster.stack.remove();
      await createCluster("reborn", {
        masters: { count: 1 },
        balancers: { count: 0 },
        minions: { default: { count: 1 } },
      });
      await cluster.change("restore", bundle, "--yes");
      assert.equal(
        atob(await cluster.kubectl("get", "secret", "kept", "--output", "jsonpath={.data.password}")),
        "open-sesame",
      );
      assert.deepEqual(Object.keys(await cluster.nodes()).sort(), names(cluster.machines).sort());
      await eventually(90, async () => assert.match(await guestbook(cluster, "again"), /again/));
      await cluster.up({}, "--expect-no-changes");
    });
  });
});
