const assert = require("node:assert/strict");
const { TestCluster } = require("../support/cluster");
const { baseConfig, demo, insider, inventory, list, withQuota } = require("../support/openstack");

describe("small clusters on OpenStack, each of which leaves nothing behind", () => {
  let cluster, empty;
  const alone = { masters: { count: 1 }, balancers: { count: 0 }, minions: {} };
  const create = async (config) =>
    (cluster = await TestCluster.create("small", { ...baseConfig(), ...alone, ...config }));
  const failure = async (config) => (await create(config)).refused({}, "up", "--yes", "--skip-preview");

  before(async () => (empty = await inventory()));
  afterEach(async () => {
    await cluster.stack.remove();
    assert.deepEqual(await inventory(), empty);
  });

  it("names an image and a flavor that do not exist, in preview", async () => {
    const output = await (await create(baseConfig({ image: "debain-12", flavor: "huge" }))).refused({}, "preview");
    assert.match(
      output,
      /(image "debain-12"|flavor "huge") cannot be used: `openstack (image|flavor) list` does not show it/,
    );
    assert.match(
      await cluster.refused(baseConfig({ externalNetwork: "pulbic" }), "preview"),
      /The externalNetwork "pulbic" cannot be used/,
    );
  });

  it("says so when the quota holds 2 of 3 masters, and `deletionProtection` does not keep the remains", async () => {
    const output = await withQuota(2, () => failure({ masters: { count: 3 }, deletionProtection: true }));
    assert.match(output, /Quota exceeded for instances/);
  });

  it("gives Nova's reason when hard anti-affinity cannot be met", async () => {
    const output = await failure({ ...baseConfig({ antiAffinity: "hard" }), masters: { count: 3 }, zones: ["az1"] });
    assert.match(output, /small-master-\d-\w+: Nova says: (No valid host|Exceeded maximum number of retries)/);
  });

  it("says well before the deadline that a machine has booted but SSH is shut out", async () => {
    const config = {
      access: { apiCidrs: insider, sshCidrs: "198.18.1.77" },
      minions: { default: { count: 1 } },
      timeouts: { boot: 3000 },
    };
    const output = await failure(config);
    assert.match(
      output,
      /small-master-0-\w+: failed at "boot": it has booted, but SSH fails .*access\.sshCidrs[^]*Cloud-init .* finished/,
    );
    assert.match(output, /small-default-0-\w+: failed at "boot": no jump host came up/);
  });

  it("carries pods' traffic through port security with flannel's udp", async () => {
    await (await create({ minions: { default: { count: 1 } }, network: { flannelBackend: "udp" } })).up();
    assert.doesNotMatch(await cluster.validate(), /^skip/m);
  });

  it("puts the masters behind Octavia, which carries no traffic here", async () => {
    const output = await failure({ ...baseConfig({ octavia: true }), timeouts: { service: 30 } });
    assert.match(output, /the API at https:\/\/198\.18\.1\.\d+:6443 did not take them/);
    assert.doesNotMatch(output, /haproxy/);
    const [balancer] = await list("loadbalancers");
    const get = (path) => demo.call("load-balancer", `GET /lbaas/${path}`);
    const { listener } = await get(`listeners/${balancer.listeners[0].id}`);
    assert.deepEqual(
      [listener.allowed_cidrs.sort(), listener.timeout_client_data],
      [["10.0.0.0/24", `${insider}/32`], 14_400_000],
    );
    const { members } = await get(`pools/${balancer.pools[0].id}/members`);
    const [{ addresses }] = await list("servers");
    assert.deepEqual(
      members.map((member) => `${member.address}:${member.protocol_port}`),
      [`${addresses.small[0].addr}:6443`],
    );
    assert.ok((await list("floatingips")).some(({ port_id: port }) => port === balancer.vip_port_id));
    await cluster.stack.pulumi("refresh", "--yes", "--skip-preview");
    assert.doesNotMatch(await cluster.preview({}), /openstack:\S+ \S+ (create|update|replace|delete)/);
  });
});
