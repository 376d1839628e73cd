// One cluster, brought up against all that goes wrong for users of other installers.
const assert = require("node:assert/strict");
const { once } = require("node:events");
const { existsSync, readFileSync } = require("node:fs");
const { createServer } = require("node:http");
const { labAddress, mirrorUrl, registryUrl } = require("../../dist/lab/paths");
const { atConsole } = require("../../dist/lab/power");
const { awkwardImage } = require("../support/awkward-image");
const { eventually, TestCluster } = require("../support/cluster");
const { resolver } = require("../support/resolver");

function badMirrors() {
  return createServer((request, response) => {
    if (/^\/(missing|v2)\//.test(request.url)) response.writeHead(404).end();
    else if (request.url.startsWith("/corrupt/")) response.end("not the release");
    else response.writeHead(200, { "content-length": 1_000_000 }).write("it stalls here");
  }).listen(0, labAddress);
}

describe("a cluster on awkward machines", () => {
  let cluster, mirrors, dns, bad, failure;
  const releases = (regionFallback) => ({
    regionFallback,
    mirrors: { RegionOne: ["missing", "stalling", "corrupt"].map((kind) => `${bad}/${kind}`), RegionTwo: [mirrorUrl] },
    registries: { RegionOne: bad, RegionTwo: registryUrl },
  });

  before(async () => {
    [mirrors, dns] = [badMirrors(), resolver(labAddress)];
    await once(mirrors, "listening");
    bad = `http://${labAddress}:${mirrors.address().port}`;
    cluster = await TestCluster.create("awkward", {
      masters: { count: 1 },
      balancers: { count: 1 },
      minions: { default: { count: 1 } },
      allowPrivileged: false,
      network: { nodeCidr: "10.0.200.0/24", nameservers: [labAddress] },
      local: { image: await awkwardImage(), mtu: 1450 },
    });
    cluster.stack.env.NODE_OPTIONS = `--require ${JSON.stringify(require.resolve("../support/clock-ahead"))}`;
    failure = await cluster.refused({ releases: releases(false) }, "up", "--yes", "--skip-preview");
  });
  after(async () => {
    mirrors?.closeAllConnections();
    for (const server of [mirrors, dns]) server?.close();
    await cluster?.stack.remove();
  });

  it("names the machine, the step, and each URL with its reason when every mirror fails", () => {
    assert.match(failure, /awkward-master-0-\w+: failed at "download packages and the release"/);
    assert.match(failure, /\/missing\/\S+\/kubelet: .*404/);
    assert.match(failure, /\/stalling\/\S+\/kubelet: .*too slow/);
    assert.match(failure, /\/corrupt\/\S+\/kubelet: its SHA-256 is [0-9a-f]{64}, not [0-9a-f]{64}/);
  });

  it("takes the release from another region when fallback is on, and says so", async () => {
    const running = cluster.killedAt(
      { releases: releases(true) },
      /awkward-default-0-\w+: kubelet came from http:\/\/\S+:8080\/[^]*start etcd/,
    );
    const isAlive = (pid) => existsSync(`/proc/${pid}`) && !/\) Z/.test(readFileSync(`/proc/${pid}/stat`, "utf8"));
    const providers = await running;
    await eventually(5, async () =>
      assert.deepEqual(providers.filter(isAlive), [], "the provider outlived the engine"),
    );
  });

  it("finishes a creation that was killed, with the machines it had", async () => {
    assert.doesNotMatch(await cluster.up(), /LocalMachine \S+ creat/);
    delete cluster.stack.env.NODE_OPTIONS;
  });

  it("works although its clocks are behind, its master cannot reach the balancer, and its nearest registry is empty", async () => {
    await assert.rejects(atConsole(cluster.masters[0].name, `curl --max-time 1 ${cluster.endpoint}`), /\((7|28)\)/);
    assert.match(await cluster.validate(), /^ok +privileged containers are refused/m);
  });

  it("waited for apt's lock, then installed what the image lacked", async () => {
    for (const [{ name }, wanted] of [
      [cluster.balancers[0], "haproxy"],
      [cluster.minions[0], "conntrack"],
    ]) {
      const script = `echo $(( $(stat -c %Z /var/lib/dpkg/info/${wanted}.list) - $(stat -c %Y /etc/machine-id) ))`;
      assert.ok(Number(await atConsole(name, script)) >= 60);
    }
  });

  it("carries full-size packets between pods on a network whose MTU is 1450", async () => {
    const here = await cluster.pod("here", cluster.minions[0].name);
    const there = await cluster.pod("there", cluster.masters[0].name);
    assert.equal((await here("cat /sys/class/net/eth0/mtu")).trim(), "1400");
    assert.match(await here(`ping -c 1 -W 5 -s 1372 ${(await there("hostname -i")).trim()}`), /1 packets received/);
  });

  it("forwards outside names to the real resolver behind the 127.0.0.53 stub", async () => {
    assert.match(await atConsole(cluster.masters[0].name, "cat /etc/resolv.conf"), /^nameserver 127\.0\.0\.53$/m);
    assert.match(
      await cluster.kubectl("exec", "here", "--", "nslookup", "-type=a", "outside.example."),
      /192\.0\.2\.77/,
    );
  });
});
