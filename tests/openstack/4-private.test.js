const assert = require("node:assert/strict");
const { siteFile } = require("../../dist/lab/openstack/site");
const { atConsole } = require("../../dist/lab/power");
const { eventually, TestCluster } = require("../support/cluster");
const { baseConfig, demo, insider, list, ownNetwork } = require("../support/openstack");

describe("a cluster with no floating IP, behind the user's bastion", () => {
  let cluster, own, server, group, address;

  before(async () => {
    own = await ownNetwork();
    const network = (...args) => demo.create("network", ...args);
    group = await demo.create("network", "security_group", { name: "bastion" }, "/security-groups");
    const rule = { security_group_id: group, direction: "ingress", remote_ip_prefix: `${insider}/32` };
    await network("security_group_rule", rule, "/security-group-rules");
    const [{ images }, { flavors }] = [
      await demo.call("image", "GET /v2/images?name=debian-12"),
      await demo.call("compute", "GET /flavors"),
    ];
    const networks = [{ uuid: own.network, fixed_ip: "192.168.7.9" }];
    const fields = {
      name: "bastion",
      imageRef: images[0].id,
      flavorRef: flavors[0].id,
      key_name: "ops",
      networks,
      security_groups: [{ name: "bastion" }],
    };
    server = await demo.create("compute", "server", fields);
    const hostKey = await eventually(90, () => atConsole("bastion", "cat /etc/ssh/ssh_host_ed25519_key.pub"));
    const { id: port } = (await list("ports")).find(({ device_id: device }) => device === server);
    await network("floatingip", { floating_network_id: own.external, port_id: port });
    [address] = await list("floatingips");

    const bastion = { address: address.floating_ip_address, user: "debian", hostKey, keyFile: siteFile("ops") };
    cluster = await TestCluster.create("private", {
      ...baseConfig({ externalNetwork: undefined, subnet: "acme", network: "acme", bastion }),
      access: { apiCidrs: "192.168.7.9", sshCidrs: "192.168.7.9" },
      masters: { count: 1 },
      balancers: { count: 1 },
      minions: {},
    });
    await cluster.up();
  });
  after(async () => {
    await cluster?.stack.remove();
    await demo.call("compute", `DELETE /servers/${server}`);
    await demo.call("network", `DELETE /floatingips/${address.id}`);
    await eventually(60, () => demo.call("network", `DELETE /security-groups/${group}`));
    await own.remove();
  });

  it("comes up, and passes `flotilla validate` through the bastion", async () => {
    assert.deepEqual(
      (await list("floatingips")).map(({ id }) => id),
      [address.id],
    );
    assert.match(cluster.endpoint, /^https:\/\/192\.168\.7\./);
    assert.doesNotMatch(await cluster.validate(), /^FAIL/m);
  });
});
