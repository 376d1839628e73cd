const assert = require("node:assert/strict");
const pulumi = require("@pulumi/pulumi");
const { Cluster, EtcdOnce, MasterPool, MinionGroup, Network } = require("../../dist");
const { pin } = require("../../dist/model/release");
const { stubOf } = require("../../dist/providers/dynamic/declare");
const { sha256 } = require("../support/fixtures");

const { isRpcSecret, unwrapRpcSecret } = pulumi.runtime;
const valueOf = (output) => new Promise((resolve) => output.apply(resolve));
const addressOf = (name) => `10.0.${[...Buffer.from(sha256(name), "hex").subarray(0, 2)].join(".")}`;

/** What each provider hands back. It follows from the inputs alone, so two runs can be compared. */
const results = {
  Pki: () => ({ out: { clusterId: "id", authorizedKey: "key" }, secretOut: { ssh: { privateKey: "SECRET" } } }),
  Release: ({ request, mirrors }) => ({ out: { release: { ...pin(request), mirrors } } }),
  Identity: ({ pool, slot, zones }) => ({
    out: {
      name: `${pool}-${slot}-bcdfg`,
      zone: zones[slot % zones.length],
      hostKey: "key",
      firstHostKey: "key",
    },
    secretOut: { userData: "SECRET", hostPrivateKey: "SECRET" },
  }),
  Roster: (inputs) => ({ out: { owner: "owner", revision: sha256(JSON.stringify(inputs)), former: [] } }),
  Kubeconfig: () => ({ out: {}, secretOut: "SECRET" }),
  EtcdOnce: () => ({ out: { created: true } }),
  LocalNetwork: () => ({ out: { cidr: "10.0.0.0/16" } }),
  LocalImage: ({ source = "debian-12" }) => ({ out: { path: `/images/${source}` } }),
  LocalAddress: () => ({ out: { address: "10.0.0.10" } }),
  LocalMachine: ({ name }) => ({ out: { instance: name, address: addressOf(name) } }),
};

/** Runs a program against mocks, and gives its dynamic resources by `Kind name`. */
async function deploy(program) {
  const resources = new Map();
  await pulumi.runtime.setMocks({
    call: () => ({}),
    async newResource({ type, name, inputs, custom }) {
      if (!custom) return { id: undefined, state: {} };
      const kind = type.split(":").at(-1);
      assert.ok(!resources.has(`${kind} ${name}`), `${kind} ${name} is declared twice`);
      resources.set(`${kind} ${name}`, { type, inputs });
      const { out = {}, secretOut } = (await results[kind]?.(inputs)) ?? {};
      return { id: `${kind}-${name}`, state: { out, ...(secretOut && { secretOut: pulumi.secret(secretOut) }) } };
    },
  });
  const made = program();
  await pulumi.runtime.waitForRPCs();
  return { made, resources, inputsOf: (key) => resources.get(key).inputs };
}

const cluster = (args, options) => deploy(() => new Cluster("demo", args, options));
const namesOf = async (output) => (await valueOf(output)).map(({ name }) => name.replace("-bcdfg", ""));

/** The resources that one run has and the other has not, or has with other inputs. */
function differences(before, after) {
  const text = ({ resources }, key) => JSON.stringify(resources.get(key));
  const keys = new Set([...before.resources.keys(), ...after.resources.keys()]);
  return [...keys].filter((key) => text(before, key) !== text(after, key)).sort();
}

describe("components", function () {
  this.timeout(20_000);
  const options = new Map();
  let standard;

  before(async () => {
    const record = ({ type, name, opts }) => void options.set(`${type.split(":").at(-1)} ${name}`, opts);
    standard = await cluster({}, { transformations: [record] });
  });

  it("make 2 balancers, 3 masters and 2 minions by default", async () => {
    const { made, resources } = standard;
    assert.deepEqual(await namesOf(made.balancers), ["demo-balancer-0", "demo-balancer-1"]);
    assert.deepEqual(await namesOf(made.masters), ["demo-master-0", "demo-master-1", "demo-master-2"]);
    assert.deepEqual(await namesOf(made.minions), ["demo-default-0", "demo-default-1"]);
    assert.equal([...resources.keys()].filter((key) => key.startsWith("LocalMachine")).length, 7);
    assert.equal(await valueOf(made.endpoint), "https://10.0.0.10:6443");
  });

  it("describe each machine by its name, addresses and zone alone", async () => {
    const [name, [minion]] = ["demo-default-0-bcdfg", await valueOf(standard.made.minions)];
    const address = addressOf(name);
    assert.deepEqual(minion, { name, address, externalAddress: address, sshAddress: address, zone: "local" });
  });

  it("can be put together by hand", async () => {
    const { made, inputsOf } = await deploy(() => {
      const network = new Network("net", { podCidr: "10.8.0.0/16" });
      const masterPool = new MasterPool("own", { network, count: 1, balancers: { count: 0 }, version: "1.34.3" });
      new EtcdOnce("note", { masterPool, key: "/note", value: "a" });
      return { masterPool, gpu: new MinionGroup("gpu", { masterPool, count: 1, taints: ["gpu:NoSchedule"] }) };
    });
    const { cluster, release, taints } = inputsOf("Minions gpu").settings;
    assert.deepEqual(
      [await namesOf(made.masterPool.masters), await namesOf(made.gpu.minions)],
      [["own-master-0"], ["gpu-0"]],
    );
    assert.deepEqual([cluster.network.podCidr, release.versions.kubernetes], ["10.8.0.0/16", "1.34.3"]);
    assert.deepEqual(taints, [{ key: "gpu", value: "", effect: "NoSchedule" }]);
    assert.equal(inputsOf("EtcdOnce note").key, "/note");
  });

  it("make no machine for a network alone", async () => {
    const { resources } = await deploy(() => new Network("net"));
    assert.deepEqual([...resources.keys()].sort(), ["LocalNetwork net", "LocalRoutes net", "Ranges net"]);
  });

  it("make one machine for everything, on which pods can run", async () => {
    const args = { masters: { count: 1, schedulable: true }, balancers: { count: 0 }, minions: {} };
    const { made, inputsOf } = await cluster(args);
    const { machines, settings } = inputsOf("Masters demo");
    assert.deepEqual([machines.length, settings.taints, await valueOf(made.minions)], [1, [], []]);
  });

  it("declare nothing when config is wrong", async () => {
    const { resources } = await deploy(() =>
      assert.throws(() => new Cluster("demo", { minions: { a: { count: -1 } } }), /minions.a.count is -1/),
    );
    assert.equal(resources.size, 0);
  });

  it("touch nothing of the masters' when minions are added", async () => {
    assert.deepEqual(differences(standard, await cluster({ minions: { default: { count: 3 } } })), [
      "Groups demo",
      "Identity demo-default-2",
      "Intake demo-default",
      "LocalMachine demo-default-2",
      "Minions demo-default",
      "Roster demo-default",
    ]);
  });

  it("touch nothing of the minions' when masters are added or tuned", async () => {
    const changed = differences(standard, await cluster({ masters: { count: 5 }, extraArgs: { etcd: { a: "b" } } }));
    assert.ok(changed.includes("Masters demo"));
    assert.deepEqual(
      changed.filter((key) => key.includes("demo-default")),
      [],
    );
  });

  it("pass on the zones, and the region's mirrors first", async () => {
    const mirrors = { east: "https://east.example", west: "https://west.example" };
    const { made, inputsOf } = await cluster({ region: "west", zones: "a,b,c", releases: { mirrors } });
    const zonesOf = async (output) => (await valueOf(output)).map(({ zone }) => zone).join();
    assert.deepEqual(await Promise.all([made.masters, made.balancers, made.minions].map(zonesOf)), [
      "a,b,c",
      "a,b",
      "a,b",
    ]);
    for (const key of ["Release demo", "Release demo-default"]) {
      assert.deepEqual(inputsOf(key).mirrors, [mirrors.west, mirrors.east]);
    }
  });

  it("keep every secret encrypted in state", async () => {
    for (const [key, { inputs }] of standard.resources) {
      const { secrets, ...open } = inputs;
      assert.doesNotMatch(JSON.stringify(open), /SECRET/, key);
      assert.ok(secrets === undefined || isRpcSecret(secrets), key);
      assert.deepEqual(options.get(key).additionalSecretOutputs, ["secrets", "secretOut"], key);
    }
    assert.deepEqual(unwrapRpcSecret(standard.inputsOf("LocalMachine demo-master-0").secrets), { userData: "SECRET" });
  });

  it("encrypt flags, kubelet settings and the S3 key, which may be given as an Output", async () => {
    const s3 = { url: "https://s3.example.org/b", accessKeyId: "id", secretAccessKey: pulumi.secret("SECRET") };
    const args = { extraArgs: { kubelet: { token: "SECRET" } }, kubeletConfig: { token: "SECRET" }, backups: { s3 } };
    const { resources, inputsOf } = await cluster(args);
    const open = (inputs) => JSON.stringify(inputs, (_, value) => (isRpcSecret(value) ? "hidden" : value));
    for (const [key, { inputs }] of resources) assert.doesNotMatch(open(inputs), /SECRET/, key);
    assert.equal(unwrapRpcSecret(inputsOf("Masters demo").secrets).s3Secret, "SECRET");
  });

  it("hide the kubeconfig, and no other output", async () => {
    const { kubeconfig, endpoint, masters, minions } = standard.made;
    const hidden = await Promise.all([kubeconfig, endpoint, masters, minions].map(pulumi.isSecret));
    assert.deepEqual(hidden, [true, false, false, false]);
  });

  it("store the type and the provider stub that existing stacks hold", () => {
    const stub =
      'exports.handler = () => require("node:module").createRequire(process.cwd() + "/")("pulumi-flotilla/provider").load("Pki");';
    const { type, inputs } = standard.resources.get("Pki demo");
    assert.deepEqual([type, inputs.__provider, stubOf("Pki")], ["pulumi-nodejs:dynamic/flotilla:Pki", stub, stub]);
  });
});
