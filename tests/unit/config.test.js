const assert = require("node:assert/strict");
const { nameOfCloud } = require("../../dist/providers/clouds");
const { mkdtempSync, rmSync, writeFileSync } = require("node:fs");
const { tmpdir } = require("node:os");
const { join } = require("node:path");
const fc = require("fast-check");
const { readConfig } = require("../../dist/components/config");
const { stackConfig } = require("../../dist/components/stack-config");
const { FlotillaError } = require("../../dist/model/errors");
const { seeded } = require("../support/fixtures");

/** A config with one dotted key. */
const only = (key, value) => key.split(".").reduceRight((inner, name) => ({ [name]: inner }), value);
const valueAt = (config, key) => key.split(".").reduce((inner, name) => inner[name], config);

function problemsWith(config) {
  try {
    readConfig(config);
    return [];
  } catch (error) {
    if (!(error instanceof FlotillaError)) throw error;
    assert.equal(error.stack, "");
    return error.message.split("\n  - ").slice(1);
  }
}

const keysAtFault = (config) => problemsWith(config).map((line) => /^[^ :]+/.exec(line)[0]);

describe("config", function () {
  this.timeout(20_000);
  const group = { count: 2, volumeSize: 25, labels: {}, taints: [], without: [], maxUnavailable: 1 };
  const gpu = { key: "gpu", value: "true", effect: "NoSchedule" };

  it("describes a highly available local cluster when it is empty", () => {
    const config = readConfig({});
    assert.equal(nameOfCloud(config), "local");
    assert.equal(config.version, undefined);
    assert.deepEqual(config.masters, { count: 3, schedulable: false });
    assert.deepEqual(config.balancers, { count: 2 });
    assert.deepEqual(config.minions, { default: group });
    assert.deepEqual(config.network, {
      podCidr: "10.100.0.0/16",
      podSubnetLength: 24,
      serviceCidr: "10.254.0.0/16",
      cni: "flannel",
      flannelBackend: "vxlan",
      nameservers: [],
    });
    assert.deepEqual([config.allowPrivileged, config.releases.regionFallback, config.local.uplink], [true, true, true]);
  });

  it("has only the minion groups that are named", () => {
    assert.deepEqual(readConfig({ minions: {} }).minions, {});
    assert.deepEqual(readConfig({ minions: { gpu: null } }).minions, { gpu: group });
  });

  describe("as people write it", () => {
    const forms = [
      ["masters.count", 5, ["5", " 5 "]],
      ["version", "1.34.3", ["v1.34.3", "V1.34.3", "1.34.3\r\n"]],
      ["version", "1.34", [1.34, "v1.34"]],
      ["cloud", "local", ["Local", " LOCAL"]],
      ["zones", ["a", "b"], ["a,b", " a , b ,", ["a", "b", "a"]]],
      ["zones", ["1"], [1, "1", [1]]],
      ["allowPrivileged", false, ["false", "No", "OFF"]],
      ["allowPrivileged", "auto", ["Auto"]],
      ["masters.schedulable", true, ["True", "yes", "on"]],
      ["network.podCidr", "10.8.0.0/16", [" 10.8.0.0/16\n"]],
      ["api.extraNames", ["k8s.example.org"], ["K8s.Example.org"]],
      ["minions.a.without", [1, 2], ["1,2", ["1", 2]]],
      ["minions.a.labels", { ssd: "true", rack: "7" }, [{ ssd: true, rack: 7 }]],
      [
        "minions.a.taints",
        [gpu],
        ["gpu=true:NoSchedule", gpu, [{ ...gpu, value: true }], [gpu, "gpu=true:NoSchedule"]],
      ],
      ["minions.a.taints", [{ ...gpu, value: "" }], ["gpu:NoSchedule"]],
      ["releases.mirrors.one", ["https://m.example.org/A"], ["https://m.example.org/A/", "HTTPS://m.example.org/A"]],
      ["releases.registries.one", "https://r.example.org:5000", ["r.example.org:5000", " r.example.org:5000/"]],
      [
        "releases.checksums",
        { "etcd/3.6.1/amd64": "a".repeat(64) },
        [{ "etcd/3.6.1/amd64": `SHA256:${"A".repeat(64)}` }],
      ],
      ["releases.versions", {}, [null, { etcd: null }]],
      ["extraArgs", {}, [null, { kubelet: null }]],
    ];

    for (const [key, clean, loose] of forms) {
      it(`reads ${key} as ${JSON.stringify(clean).slice(0, 50)} from each of its forms`, () => {
        for (const form of [clean, ...loose]) assert.deepEqual(valueAt(readConfig(only(key, form)), key), clean);
      });
    }

    it("takes a key that is left empty as unset", () => {
      assert.deepEqual(readConfig({ masters: { count: null }, zones: null, network: undefined }), readConfig({}));
    });

    it("is unchanged by being read again, as each component does", () => {
      const entries = forms.flatMap(([key, , loose]) => loose.map((form) => only(key, form)));
      const property = fc.property(fc.shuffledSubarray(entries), (chosen) => {
        const once = readConfig(Object.assign({}, ...chosen));
        assert.deepEqual(readConfig(once), once);
      });
      fc.assert(property, seeded);
    });

    it("leaves a flag's value exactly as it was typed", () => {
      const extraArgs = { kubelet: { note: ` "a b" $(c) 100%\n` } };
      assert.deepEqual(readConfig({ extraArgs }).extraArgs, extraArgs);
    });
  });

  describe("errors", () => {
    const refusals = [
      ["masters.count", 2, /^masters.count is 2: .*use 1, 3, 5 or 7$/],
      ["masters.count", "three", /^masters.count is "three": use a whole number from 1 to 7$/],
      ["masters", 3, /^masters is 3: use a map/],
      ["version", "1.31.0", /^version is "1.31.0": use Kubernetes 1.32 or later/],
      ["version", 1.4, /^version is "1.4": .*such as "1.36"/],
      ["version", "1.34.03", /^version is "1.34.03": .*leading zeros/],
      ["network.cni", "calico", /^network.cni is "calico": use one of: flannel, none$/],
      ["network.podCidr", "10.100.0.1/16", /^network.podCidr is "10.100.0.1\/16": .*use 10.100.0.0\/16$/],
      ["network.podCidr", "fd00::/48", /^network.podCidr is "fd00::\/48": use an IPv4 range/],
      ["network.podCidr", "10.254.0.0/17", /^network.podCidr is "10.254.0.0\/17": it overlaps network.serviceCidr/],
      ["network.podCidr", "10.100.0.0/22", /^network.podCidr is .*subnets for 4 nodes and there are 5: widen it/],
      ["network.podSubnetLength", 17, /^network.podSubnetLength is 17: use a length 2 to 16 more/],
      ["network.nodeCidr", "10.0.0.0/28", /^network.nodeCidr is .*room for 4 machines and there are 7: widen it$/],
      ["network.nameservers", "010.0.0.1", /^network.nameservers.0 is "010.0.0.1": use an IPv4 address/],
      ["minions", { master: {} }, /^minions is "master": that is another pool's name/],
      ["minions.a.labels", { team: "a $(b)" }, /^minions.a.labels.team is "a \$\(b\)": use up to 63 letters/],
      ["minions.a.labels", { team: null }, /^minions.a.labels.team: give it a value, or "" for an empty one$/],
      ["minions.a.labels", { "flotilla/pool": "b" }, /^minions.a.labels is "flotilla\/pool": .*another prefix$/],
      ["minions.a.taints", "gpu", /^minions.a.taints.0 is "gpu": use key=value:NoSchedule/],
      ["minions.a.taints", "k=1:NoSchedule,k=2:NoSchedule", /^minions.a.taints is "k:NoSchedule": .*keep one$/],
      ["extraArgs.kubelet", { "--v": 2 }, /^extraArgs.kubelet is "--v": .*without its leading dashes$/],
      ["releases.urls.etcd", "https://example.org/e", /^releases.urls.etcd is .*add its SHA-256 sum/],
      ["releases", { regionFallback: false, mirrors: { one: "http://a.example" } }, /^region: .*mirrors: one$/],
      ["releases.registries", { a: "a.example/x", b: "b.example/y" }, /^releases.registries is .*the same path/],
      ["mastres", {}, /^mastres: unknown key: did you mean masters\?$/],
      ["NETWORK", {}, /^NETWORK: unknown key: did you mean network\?$/],
      ["network.pod_cidr", "x", /^network.pod_cidr: unknown key: did you mean podCidr\?$/],
      ["extraArgs.kublet", {}, /^extraArgs.kublet: unknown key: did you mean kubelet\?$/],
      ["timeouts.everything", 1, /^timeouts.everything: unknown key: use one of boot, service, drain$/],
    ];

    for (const [key, value, expected] of refusals) {
      it(`say what to do about ${key}: ${JSON.stringify(value)}`, () => {
        const [problem, ...others] = problemsWith(only(key, value));
        assert.match(problem, expected);
        assert.deepEqual(others, []);
      });
    }

    it("refuse flannel's udp backend on arm64", () => {
      const config = { network: { flannelBackend: "udp" }, minions: { a: { architecture: "arm64" } } };
      assert.deepEqual(keysAtFault(config), ["network.flannelBackend"]);
    });

    it("come all at once, those between keys too", () => {
      const network = { podCidr: "10.254.0.0/16", cni: "calico" };
      const config = { masters: { count: 2 }, zone: "a", network, minions: { a: { taints: ["gpu"] } } };
      const expected = ["masters.count", "minions.a.taints.0", "network.cni", "network.podCidr", "zone"];
      assert.deepEqual(keysAtFault(config).sort(), expected);
    });

    it("conclude nothing from a key that could not be read", () => {
      assert.deepEqual(keysAtFault({ network: { serviceCidr: "x", podCidr: "10.254.0.0/16" } }), [
        "network.serviceCidr",
      ]);
      const releases = { urls: { etcd: "https://example.org/e" }, checksums: { "etcd/3.6.1/amd64": "short" } };
      assert.deepEqual(keysAtFault({ releases }), ["releases.checksums.etcd/3.6.1/amd64"]);
    });

    it("never repeat a password or a token from a URL", () => {
      const inside = ["", "/", " ", '"', ",", "@", ":", "?", "#", "\n"].map((mark) => `ops:hush${mark}hush@a.example`);
      for (const address of [...inside, "hush@a.example", "a.example/x?token=hush,hush"]) {
        for (const key of [
          "releases.mirrors.one",
          "releases.registries.one",
          "releases.mirrors",
          "releases.urls.etcd",
        ]) {
          const problems = problemsWith(only(key, `https://${address}`)).join("\n");
          assert.match(problems, /\*\*\*/);
          assert.doesNotMatch(problems, /hush/);
        }
      }
    });

    it("are a list of problems, never a crash, whatever a key holds", () => {
      const keys = fc.constantFrom(...[...refusals.map(([key]) => key), "zones", "releases.mirrors", "minions.a"]);
      const property = fc.property(keys, fc.jsonValue({ maxDepth: 2 }), (key, value) => {
        for (const problem of problemsWith(only(key, value))) assert.match(problem, /^\w.*: \S/s);
      });
      fc.assert(property, { ...seeded, numRuns: 300 });
    });
  });

  describe("from a stack", () => {
    it("gives what the same arguments give in a program", () => {
      const fromStack = stackConfig({
        "flotilla:masters": '{"count":5}',
        "flotilla:balancers": "{count: 1}",
        "flotilla:zones": '["a","b"]',
        "flotilla:version": "1.40",
        "flotilla:allowPrivileged": "false",
        "flotilla:region": "",
        "aws:region": "eu-west-1",
      });
      const args = { masters: { count: 5 }, balancers: { count: 1 }, zones: ["a", "b"], version: "1.40" };
      assert.deepEqual(readConfig(fromStack), readConfig({ ...args, allowPrivileged: false }));
    });

    it("keeps the digits of labels that look like numbers", () => {
      const { minions } = readConfig(stackConfig({ "flotilla:minions": "{a: {labels: {app: 1.10, rack: 007}}}" }));
      assert.deepEqual(minions.a.labels, { app: "1.10", rack: "007" });
    });

    it("names the key whose map is not closed", () => {
      assert.deepEqual(keysAtFault(stackConfig({ "flotilla:masters": "{count: 3" })), ["masters"]);
    });
  });

  describe("with FLOTILLA_DEFAULTS", () => {
    let folder;
    const site = (text) => writeFileSync(process.env.FLOTILLA_DEFAULTS, text);

    beforeEach(() => {
      folder = mkdtempSync(join(tmpdir(), "flotilla-config-"));
      process.env.FLOTILLA_DEFAULTS = join(folder, "defaults.yaml");
    });
    afterEach(() => {
      delete process.env.FLOTILLA_DEFAULTS;
      rmSync(folder, { recursive: true });
    });

    it("fills in what the stack leaves unset, key by key", () => {
      site("\uFEFFversion: 1.34.3\r\nmasters: { count: 5, flavor: big }\r\nlocal: { uplink: true }\r\n");
      const config = readConfig({ version: null, masters: { count: 1 }, local: { uplink: false } });
      assert.deepEqual(config.masters, { count: 1, flavor: "big", schedulable: false });
      assert.deepEqual([config.version, config.local.uplink], ["1.34.3", false]);
    });

    it("adds nothing to the stack's own groups, zones or mirrors", () => {
      site("zones: [x]\nminions: { site: {} }\nreleases: { mirrors: { site: 'http://s.example' } }");
      const config = readConfig({ zones: ["a"], minions: { own: {} }, releases: { mirrors: {} } });
      assert.deepEqual([config.zones, Object.keys(config.minions), config.releases.mirrors], [["a"], ["own"], {}]);
    });

    it("takes an empty file as no defaults", () => {
      site("# none yet\n");
      assert.equal(readConfig({}).masters.count, 3);
    });

    it("checks the file like any config", () => {
      site("verson: 1.34.3");
      assert.deepEqual(problemsWith({}), ["verson: unknown key: did you mean version?"]);
      site("version=1.34.3");
      assert.deepEqual(problemsWith({}), ['the file of defaults is "version=1.34.3": use a map of keys and values']);
    });

    it("names a file that is missing", () => {
      assert.throws(() => readConfig({}), /FLOTILLA_DEFAULTS is ".*defaults.yaml", which cannot be read/);
    });
  });
});
