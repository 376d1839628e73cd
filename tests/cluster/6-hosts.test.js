const assert = require("node:assert/strict");
const { spawn } = require("node:child_process");
const { join } = require("node:path");
const { atConsole, powerOff, powerOn } = require("../../dist/lab/power");
const { eventually, invocations, names, TestCluster } = require("../support/cluster");
const { endsByContract, keepsContract } = require("../support/contract");
const { hostContents, startServers } = require("../support/servers");

describe("a cluster on the user's own hosts, as a user without root, through a bastion", () => {
  const all = ["m1", "m2", "m3", "w1", "w2", "spare"];
  let cluster, servers, settings, clean, agent;
  const listed = (...hosts) => hosts.map((name) => servers.hosts[name]);
  const withHosts = (changes) => ({ hosts: Object.assign(settings, changes) });
  const assertClean = async (...hosts) => {
    for (const name of hosts) assert.deepEqual(await hostContents(name), clean[name], name);
  };
  const cloud = {
    cluster: () => cluster,
    minions: (count) => withHosts({ minions: { default: listed(...["w1", "w2"].slice(0, count)) } }),
    lose: ({ name }) => powerOff(name),
    assertEmpty: () => assertClean(...all.filter((name) => name !== "m1")),
  };

  before(async () => {
    servers = await startServers(["bastion", ...all]);
    const { vip, keyFile } = servers;
    const { address, hostKey } = servers.hosts.bastion;
    // A data disk, and a volume of the user's own that a pod will have mounted.
    await atConsole("w2", "mkdir -p /srv/data/kubelet /srv/volume; touch /srv/volume/precious");
    await atConsole(
      "w2",
      "umount /var/lib/kubelet; rmdir /var/lib/kubelet; ln -s /srv/data/kubelet /var/lib/kubelet; touch /var/lib/etcd.bak",
    );
    // One host takes SSH at another address and port.
    const { w1 } = servers.hosts;
    Object.assign(w1, { sshAddress: vip.replace(/\d+$/, "201"), port: 2222 });
    const listen = `echo ListenAddress ${w1.sshAddress}:2222 >/etc/ssh/sshd_config.d/listen.conf`;
    await atConsole("w1", `ip address add ${w1.sshAddress}/24 dev host0; ${listen}; systemctl restart ssh`);
    clean = Object.fromEntries(await Promise.all(all.map(async (name) => [name, await hostContents(name)])));
    settings = {
      ...{ user: "ops", keyFile, vip, bastion: { address, hostKey, user: "ops", keyFile } },
      ...{ masters: listed("m1", "m2", "m3"), minions: { default: listed("w1") }, spares: listed("spare") },
    };
    cluster = await TestCluster.create("metal", { hosts: settings, deletionProtection: false });
  });
  after(async () => {
    agent?.kill();
    await cluster?.stack.remove().finally(() => servers.remove());
  });

  it("names every unfit host before it touches any", async () => {
    await atConsole(
      "m2",
      "systemd-run --unit squatter python3 -m http.server 2379; mkdir -p /etc/kubernetes; touch /etc/kubernetes/old",
    );
    await atConsole(
      "m3",
      `echo ${await atConsole("m1", "cat /etc/machine-id")} >/run/clone; mount --bind /run/clone /etc/machine-id`,
    );
    const wrong = {
      vip: servers.hosts.bastion.address,
      minions: { default: [{ ...servers.hosts.w1, hostKey: servers.hosts.w2.hostKey }] },
    };
    const output = await cluster.refused({ hosts: { ...settings, ...wrong } }, "up", "--yes", "--skip-preview");
    await cluster.stack.pulumi("destroy", "--yes", "--skip-preview");
    await atConsole("m2", "systemctl stop squatter; rm -r /etc/kubernetes");
    await atConsole("m3", "umount /etc/machine-id");
    for (const cause of [
      /m2: something listens on port 2379/,
      /m2: it has \/etc\/kubernetes already/,
      /m3: it has the machine id of m1/,
      /w1: .*verification failed/,
      /hosts.vip is .* answers there already/,
    ])
      assert.match(output, cause);
    await assertClean(...all);
  });

  it("comes up, with the masters under their own names", async () => {
    await cluster.up({ hosts: settings });
    assert.deepEqual([names(cluster.masters), cluster.endpoint], [["m1", "m2", "m3"], `https://${servers.vip}:6443`]);
  });

  keepsContract(cloud);

  it("has cleaned the minion that left, and put the spare in the lost master's place", async () => {
    await assertClean("w2");
    assert.deepEqual(names(cluster.masters), ["spare", "m2", "m3"]);
    assert.match(
      (await cluster.flotilla("replace", "m2", "--yes")).output,
      /There is no host for m2[^]*spare: it stands in for another/,
    );
  });

  it("leaves a volume's data when it cleans a host on which that is still mounted", async () => {
    await cluster.up(cloud.minions(2));
    await atConsole("w2", "mkdir /var/lib/kubelet/left; mount --bind /srv/volume /var/lib/kubelet/left");
    await cluster.up(cloud.minions(1));
    assert.equal(
      await atConsole("w2", "ls /srv/volume /srv/data/kubelet/"),
      "/srv/data/kubelet/:\n\n/srv/volume:\nprecious",
    );
  });

  it("restarts nothing when the spare is listed in place of the host that it stands in for", async () => {
    const running = await invocations(cluster.machines);
    assert.match(await cluster.refused(withHosts({ spares: [] }), "preview"), /spare stands in for m1/);
    await cluster.up(withHosts({ masters: listed("spare", "m2", "m3") }));
    assert.deepEqual(await invocations(cluster.machines), running);
  });

  it("refuses a host of another cluster", async () => {
    const other = await TestCluster.create("other", { hosts: { ...settings, masters: listed("w1"), minions: {} } });
    const output = await other.refused({}, "up", "--yes", "--skip-preview").finally(() => other.stack.remove());
    assert.match(output, /w1: it belongs to another cluster/);
  });

  endsByContract(cloud);

  it("cleans, by hand, the host that was down when it left", async () => {
    await powerOn("m1");
    await eventually(60, () => atConsole("m1", "systemctl is-active etcd || systemctl is-active kubelet"));
    await atConsole("m1", "echo y | flotilla-reset");
    await assertClean("m1");
  });

  it("makes another cluster of the same hosts in other roles, with the SSH agent and the user's own balancer", async () => {
    const { env, folder } = cluster.stack;
    env.SSH_AUTH_SOCK = join(folder, "agent");
    agent = spawn("ssh-agent", ["-D", "-a", env.SSH_AUTH_SOCK], { stdio: "ignore" });
    await eventually(10, () => cluster.stack.run("ssh-add", servers.keyFile));
    const { bastion, w1 } = servers.hosts;
    const haproxy = `listen api\n mode tcp\n bind :6443\n server w1 ${w1.address}:6443\n`;
    await atConsole("bastion", `echo '${haproxy}' >/etc/haproxy/haproxy.cfg; systemctl start haproxy`);
    const pools = { masters: listed("w1"), minions: { default: listed("m1") } };
    await cluster.up({
      hosts: {
        user: "ops",
        bastion: { ...settings.bastion, keyFile: undefined },
        apiBalancer: bastion.address,
        ...pools,
      },
    });
    await cluster.validate();
    await assert.rejects(atConsole("w1", "systemctl is-active haproxy"));
  });

  it("is destroyed although a host is down, and says which was not cleaned", async () => {
    await powerOff("m1");
    assert.match(await cluster.stack.pulumi("destroy", "--yes"), /m1: warning: it was not cleaned/);
    await assertClean("w1");
  });
});
