const assert = require("node:assert/strict");
const { writeFileSync } = require("node:fs");
const { join } = require("node:path");
const { authUrl } = require("../../dist/lab/openstack/site");
const { atConsole } = require("../../dist/lab/power");
const { eventually, TestCluster } = require("../support/cluster");
const { applicationCredential, baseConfig, demo, inventory, list, named, ownNetwork } = require("../support/openstack");

describe("a cluster on the user's own subnet and floating IP", () => {
  let cluster, own, theirs, openstack;
  const network = (...args) => demo.create("network", ...args);

  before(async () => {
    own = await ownNetwork();
    await network("floatingip", { floating_network_id: own.external });
    [own.address] = await list("floatingips");
    theirs = await inventory();

    const { flavors } = await demo.call("compute", "GET /flavors");
    openstack = {
      subnet: "acme",
      externalNetwork: own.external,
      apiFloatingIp: own.address.floating_ip_address,
      flavor: flavors[0].id,
      bootVolumeSize: 10,
    };
    cluster = await TestCluster.create("own", {
      ...baseConfig(openstack),
      masters: { count: 1 },
      balancers: { count: 0 },
      minions: { default: { count: 1, volumeSize: 0 } },
      network: { flannelBackend: "host-gw" },
    });
    // An application credential in clouds.yaml, and nothing else.
    const { id, secret } = await applicationCredential("pulumi");
    const auth = { auth_url: authUrl, application_credential_id: id, application_credential_secret: secret };
    const { env, folder } = cluster.stack;
    for (const name of Object.keys(env).filter((key) => key.startsWith("OS_"))) delete env[name];
    Object.assign(env, { OS_CLOUD: "acme", OS_CLIENT_CONFIG_FILE: join(folder, "clouds.yaml") });
    writeFileSync(
      env.OS_CLIENT_CONFIG_FILE,
      JSON.stringify({ clouds: { acme: { auth, auth_type: "v3applicationcredential", region_name: "RegionOne" } } }),
    );
    await cluster.up();
  });
  after(async () => {
    await cluster?.stack.remove();
    await demo.call("network", `DELETE /floatingips/${own.address.id}`);
    await own.remove();
  });

  it("serves the API there, from servers that boot from volumes", async () => {
    assert.equal(cluster.endpoint, `https://${openstack.apiFloatingIp}:6443`);
    assert.match(cluster.minions[0].address, /^192\.168\.7\./);
    assert.deepEqual(
      (await list("servers")).map(({ image }) => image),
      ["", ""],
    );
    assert.deepEqual(
      (await list("volumes")).map(({ size, bootable }) => `${size} ${bootable}`),
      ["10 true", "10 true"],
    );
  });

  it("carries pods' own addresses through port security with host-gw, and still closes etcd", async () => {
    assert.doesNotMatch(await cluster.validate(), /^skip/m);
    await assert.rejects(
      atConsole(cluster.minions[0].name, `timeout 2 bash -c '</dev/tcp/${cluster.masters[0].address}/2379'`),
    );
  });

  it("changes nothing after a refresh, and makes again a minion that was deleted through Nova", async () => {
    await cluster.stack.pulumi("refresh", "--yes", "--skip-preview");
    await cluster.up({}, "--expect-no-changes");
    const [{ name }] = cluster.minions;
    await demo.call("compute", `DELETE /servers/${(await named("servers", name)).id}`);
    await eventually(60, async () => assert.equal(await named("servers", name), undefined));
    await cluster.up({}, "--refresh");
    await eventually(30, () => cluster.command("status"));
  });

  it("replaces nothing when its things are renamed by hand, or the API's floating IP is detached", async () => {
    const [before, { name }] = [await inventory(), cluster.minions[0]];
    const rename = async (service, kind, item) =>
      demo.call(service, `PUT /${kind}s/${(await named(`${kind}s`, item)).id}`, { [kind]: { name: "edited" } });
    await rename("compute", "server", name);
    await rename("network", "port", name);
    await rename("volumev3", "volume", `${name}-root`);
    await rename("network", "subnet", "acme");
    await demo.call("network", `PUT /floatingips/${own.address.id}`, { floatingip: { port_id: null } });
    await cluster.up({}, "--refresh");
    assert.deepEqual(await inventory(), before);
    assert.ok(await named("servers", name));
    await cluster.write("again");
  });

  it("takes its subnet by another name, and refuses another subnet before it touches anything", async () => {
    const other = await network("subnet", { network_id: own.network, ip_version: 4, cidr: "192.168.8.0/24" });
    const output = await cluster.refused(baseConfig({ ...openstack, subnet: other }), "up", "--yes", "--skip-preview");
    await demo.call("network", `DELETE /subnets/${other}`);
    assert.match(output, new RegExp(`The subnet "${other}" is not ${own.subnet}`));
    openstack.subnet = own.subnet;
    await cluster.up(baseConfig(openstack), "--expect-no-changes");
  });

  describe("with the cloud's controllers, whose images the lab lacks", () => {
    let output, secret;

    before(async () => {
      const credential = await applicationCredential("controllers");
      secret = credential.secret;
      const controllers = { applicationCredentialId: credential.id, applicationCredentialSecret: secret };
      const config = { ...baseConfig({ ...openstack, controllers }), timeouts: { service: 25 } };
      output = await cluster.refused(config, "up", "--yes", "--skip-preview");
    });

    it("has the API server accept every object, and says why the controller does not start", async () => {
      assert.match(output, /The cloud controller was not ready[^]*openstack-cloud-controller-manager:v/);
      const kinds = await cluster.kubectl(
        "get",
        "deployments,daemonsets,storageclasses,csidrivers",
        "--all-namespaces",
        "--output=name",
      );
      for (const name of ["daemonset.apps/cinder-csi-node", "storageclass.storage.k8s.io/cinder"])
        assert.ok(kinds.includes(name));
      for (const text of [output, JSON.stringify(await cluster.resources())]) assert.ok(!text.includes(secret));
    });

    it("runs DNS on nodes that still wait for the controller", async () => {
      await cluster.kubectl(
        "taint",
        "nodes",
        "--all",
        "node.cloudprovider.kubernetes.io/uninitialized=true:NoSchedule",
      );
      const dns = ["--namespace=kube-system", "--selector=k8s-app=kube-dns"];
      await cluster.kubectl("delete", "pods", ...dns, "--grace-period=0", "--force");
      await eventually(60, () => cluster.kubectl("wait", "pods", ...dns, "--for=condition=Ready"));
    });

    it("removes them, and the taint, when the change is reverted", async () => {
      await cluster.up({ ...baseConfig(openstack), timeouts: {} });
      assert.doesNotMatch(
        await cluster.kubectl("get", "deployments,daemonsets,secrets,storageclasses", "--all-namespaces"),
        /openstack|cinder/,
      );
      assert.doesNotMatch(await cluster.kubectl("get", "nodes", "--output=yaml"), /uninitialized/);
    });

    it("deletes the Services' load balancers on destroy, and leaves all that was the user's", async () => {
      const sweep = (await cluster.resources()).find(({ type }) => type.endsWith(":OpenStackSweep"));
      const balancer = async (name, owner) => {
        const description = `Kubernetes external service default/${name} from cluster ${owner}`;
        const fields = { name: `kube_service_${owner}_default_${name}`, description, vip_subnet_id: own.subnet };
        const { loadbalancer } = await demo.call("load-balancer", "POST /lbaas/loadbalancers", {
          loadbalancer: fields,
        });
        return loadbalancer;
      };
      const other = await balancer("shop", `${sweep.outputs.clusterName}-2`);
      const ours = await balancer("shop", sweep.outputs.clusterName);
      await network("floatingip", {
        floating_network_id: own.external,
        port_id: ours.vip_port_id,
        description: `Floating IP for ${ours.description}`,
      });
      await cluster.kubectl("create", "service", "loadbalancer", "shop", "--tcp=80");

      await cluster.stack.pulumi("destroy", "--yes", "--skip-preview");
      assert.deepEqual(
        await inventory(),
        [...theirs, `loadbalancers ${other.id}`, `ports ${other.vip_port_id}`].sort(),
      );
      await demo.call("load-balancer", `DELETE /lbaas/loadbalancers/${other.id}`);
      await eventually(60, async () => assert.deepEqual(await inventory(), theirs));
    });
  });
});
