const assert = require("node:assert/strict");
const { readFileSync } = require("node:fs");
const { rootCertificates } = require("node:tls");
const { run } = require("../../dist/lab/build");
const { publishImage } = require("../../dist/lab/openstack/seed");
const { controller, siteFile } = require("../../dist/lab/openstack/site");
const { atConsole } = require("../../dist/lab/power");
const { SshConnection } = require("../../dist/remote/ssh");
const { eventually, logins, names, TestCluster } = require("../support/cluster");
const { endsByContract, keepsContract } = require("../support/contract");
const { admin, baseConfig, demo, insider, inventory, list, named } = require("../support/openstack");
const { withoutDowntime } = require("../support/writer");

const connects = (from, address, port) =>
  atConsole(from, `timeout 2 bash -c '</dev/tcp/${address}/${port}'`).then(
    () => true,
    () => false,
  );

describe("the default cluster on OpenStack", () => {
  let cluster, empty, image;
  const trustedCertificates = rootCertificates.slice(0, 50).join("\n");
  const openstack = { keyName: "ops", image: `debian-${Date.now()}` };
  const access = { apiCidrs: [insider, `${insider}/32`], sshCidrs: insider };
  const cloud = {
    cluster: () => cluster,
    minions: (count) => ({ minions: { default: { count } } }),
    lose: async ({ name }) => demo.call("compute", `DELETE /servers/${(await named("servers", name)).id}`),
    assertEmpty: async () => assert.deepEqual(await inventory(), empty),
  };

  before(async () => {
    empty = await inventory();
    image = await publishImage(await admin.session(), openstack.image);
    cluster = await TestCluster.create("os", {
      ...baseConfig(openstack),
      access,
      zones: ["az1", "az2"],
      trustedCertificates,
    });
    await cluster.up();
  });
  after(() => cluster?.stack.remove());

  it("spreads three masters over two one-host zones, and gives floating IPs only to the balancers and the API", async () => {
    assert.deepEqual(
      cluster.masters.map(({ zone }) => zone),
      ["az1", "az2", "az1"],
    );
    const floating = (await list("floatingips")).map((address) => address.floating_ip_address);
    const expected = [new URL(cluster.endpoint).hostname, ...cluster.balancers.map(({ sshAddress }) => sshAddress)];
    assert.deepEqual(floating.sort(), expected.sort());
  });

  it("keeps the API's address on an unbound port, and in each balancer's pairs exactly, as OVN needs", async () => {
    const { device_id: device, fixed_ips: addresses } = await named("ports", "os-api");
    assert.equal(device, "");
    for (const { name } of cluster.balancers) {
      const pairs = (await named("ports", name)).allowed_address_pairs.map((pair) => pair.ip_address);
      assert.deepEqual(pairs, [addresses[0].ip_address]);
    }
  });

  it("marks everything that it makes", async () => {
    const [{ metadata }] = await list("servers");
    for (const kind of ["networks", "subnets", "routers", "ports", "floatingips", "securityGroups"]) {
      for (const item of (await list(kind)).filter((each) => !each.device_owner?.startsWith("network:")))
        assert.deepEqual(item.tags, [`flotilla-${metadata.flotilla}`], `${kind} ${item.name}`);
    }
    for (const item of [...(await list("servers")), ...(await list("volumes"))])
      assert.equal(item.metadata.flotilla, metadata.flotilla);
    for (const { name } of await list("serverGroups")) assert.ok(name.includes(metadata.flotilla));
  });

  it("gives each minion a volume, although Cinder has none of Nova's zones", async () => {
    const volumes = (await list("volumes")).map(({ name, size, status }) => `${name} ${size} ${status}`);
    assert.deepEqual(
      volumes.sort(),
      names(cluster.minions).map((name) => `${name}-data 25 in-use`),
    );
    assert.match(await atConsole(cluster.minions[0].name, "df --block-size G /var/lib/containerd"), / 25G /);
  });

  it("has machines trust a bundle that is too large for user-data", async () => {
    assert.ok(trustedCertificates.length > 50_000);
    const count = "grep -c BEGIN /usr/local/share/ca-certificates/flotilla.crt && test -L /etc/ssl/certs/flotilla.pem";
    assert.equal(await atConsole(cluster.minions[0].name, count), "50");
  });

  it("lets the operators' key pair in", async () => {
    const [{ name, sshAddress: host }] = cluster.balancers;
    const hostKeys = [await atConsole(name, "cat /etc/ssh/ssh_host_ed25519_key.pub")];
    const connection = await SshConnection.open({
      host,
      user: "debian",
      hostKeys,
      privateKey: readFileSync(siteFile("ops"), "utf8"),
    });
    assert.equal(await connection.run("hostname", 10), `${name}\n`);
  });

  it("opens etcd to masters alone, and nothing to outsiders", async () => {
    const [[first, second], [minion], [balancer]] = [cluster.masters, cluster.minions, cluster.balancers];
    const attempts = [
      [second.name, first.address, 2379, true],
      [minion.name, first.address, 6443, true],
      ...[minion, balancer].flatMap(({ name }) => [2379, 2380].map((port) => [name, first.address, port, false])),
      [minion.name, first.address, 22, false],
      [minion.name, first.address, 10250, false],
      [controller, new URL(cluster.endpoint).hostname, 6443, false],
      [controller, balancer.sshAddress, 22, false],
    ];
    const outcomes = await Promise.all(
      attempts.map(async ([from, to, port]) => [from, to, port, await connects(from, to, port)]),
    );
    assert.deepEqual(outcomes, attempts);
  });

  keepsContract(cloud);

  it("keeps NodePorts closed until they are opened, and takes a floating IP for each minion without replacing it", async () => {
    const inPod = await cluster.pod("web", cluster.minions[0].name);
    await inPod("echo hello >/tmp/index.html; httpd -p 8080 -h /tmp");
    const spec = { type: "NodePort", selector: { app: "web" }, ports: [{ port: 8080, nodePort: 30080 }] };
    await cluster.api.post("/api/v1/namespaces/default/services", { metadata: { name: "web" }, spec });
    const before = names(cluster.machines);
    await cluster.up(baseConfig({ ...openstack, floatingIps: ["minions"] }));
    assert.deepEqual(names(cluster.machines), before);
    const get = () =>
      run("curl", ["-sS", "-m", "3", "--noproxy", "*", `http://${cluster.minions[1].externalAddress}:30080`]);
    await assert.rejects(get(), /timed out|Timeout/);
    await cluster.up({ access: { ...access, nodePortCidrs: insider } });
    assert.equal(await eventually(30, get), "hello\n");
  });

  it("changes no machine when its image is published anew or deleted, and keeps a pair that an operator added", async () => {
    const port = await named("ports", cluster.minions[0].name);
    await demo.call("network", `PUT /ports/${port.id}`, {
      port: { allowed_address_pairs: [{ ip_address: "10.0.0.250" }] },
    });
    await publishImage(await admin.session(), openstack.image);
    await cluster.up({}, "--expect-no-changes");
    await admin.call("image", `DELETE /v2/images/${image}`);
    await cluster.stack.pulumi("refresh", "--yes", "--skip-preview");
    await cluster.up({}, "--expect-no-changes");
    assert.equal((await named("ports", port.name)).allowed_address_pairs[0].ip_address, "10.0.0.250");
  });

  it("rolls a group onto a new flavor and the image's successor a machine at a time, and resizes none", async () => {
    const before = (await list("servers")).map(({ id }) => id);
    cluster.stack.configure({ minions: { default: { volumeSize: 0 } } });
    assert.match(
      (await cluster.flotilla("roll", "--yes")).output,
      /Nothing was changed[^]*the Volume of cluster-default-1/,
    );
    cluster.stack.configure({ minions: { default: { flavor: "m1.medium" } } });
    await cluster.change("roll", "--yes");
    const servers = await Promise.all(cluster.minions.map(({ name }) => named("servers", name)));
    const { flavors } = await demo.call("compute", "GET /flavors");
    for (const server of servers) {
      assert.ok(!before.includes(server.id));
      assert.equal(flavors.find(({ id }) => id === server.flavor.id).name, "m1.medium");
      assert.notEqual(server.image.id, image);
    }
    assert.deepEqual([(await list("servers")).length, (await list("volumes")).length], [7, 2]);
  });

  it("moves the address behind the floating IP when a balancer stops, and `up --refresh` starts that again", async () => {
    const { fixed_ips: addresses } = await named("ports", "os-api");
    const holder = await cluster.holderOfAddress(addresses[0].ip_address);
    const { id } = await named("servers", holder.name);
    await demo.call("compute", `POST /servers/${id}/action`, { "os-stop": null });
    await eventually(60, async () => assert.equal((await named("servers", holder.name)).status, "SHUTOFF"));
    await eventually(10, () => cluster.write("after-failover", 2));
    assert.match((await cluster.flotilla("status")).output, new RegExp(`${cluster.minions[0].name} .* ok`));
    await cluster.up({}, "--refresh");
    await eventually(60, () => cluster.command("status"));
  });

  it("replaces a balancer, which is also a jump host, without downtime and without a login to a minion", async () => {
    const [{ name }, visits] = [cluster.balancers[0], await logins(cluster.minions)];
    await withoutDowntime(cluster, () => cluster.change("replace", name, "--yes"));
    assert.notEqual(cluster.balancers[0].name, name);
    assert.deepEqual(await logins(cluster.minions), visits);
    await cluster.command("status");
  });

  endsByContract(cloud);
});
