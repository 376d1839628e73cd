// The resource graph, against Pulumi's mocks. What OpenStack makes of it is in tests/openstack.
const assert = require("node:assert/strict");
const openstack = require("@pulumi/openstack");
const pulumi = require("@pulumi/pulumi");
const { MasterPool, MinionGroup, Network } = require("../../dist");
const { release } = require("../support/fixtures");

const answers = {
  getAuthScope: {
    region: "east",
    tokenId: "SECRET",
    serviceCatalogs: [
      { type: "volumev3", endpoints: [{ interface: "public", region: "east", url: "http://cinder.invalid" }] },
    ],
  },
  getImageIds: { ids: ["image"] },
  getAvailabilityZonesV3: { names: ["a"] },
  getFlavor: { id: "flavor" },
  getNetwork: { id: "public", name: "public" },
};

const results = {
  Pki: () => ({ out: { clusterId: "id" }, secretOut: {} }),
  Release: () => ({ out: { release: release() } }),
  Pin: ({ found }) => ({ out: found }),
  Identity: ({ pool, slot, zones }) => ({
    out: { name: `${pool}-${slot}`, zone: zones[slot % zones.length] },
    secretOut: {},
  }),
  Port: () => ({ allFixedIps: ["10.0.0.5"] }),
  FloatingIp: () => ({ address: "198.51.100.5" }),
};

describe("OpenStack's resources", function () {
  this.timeout(20_000);
  const [made, providers] = [[], new Set()];
  const all = (kind, prefix = "") =>
    made
      .filter((each) => each.kind === kind && each.name.startsWith(prefix))
      .sort((a, b) => a.name.localeCompare(b.name, "en", { numeric: true }));

  before(async () => {
    await pulumi.runtime.setMocks({
      call({ token, provider }) {
        providers.add(provider);
        return answers[token.split(":").at(-1)];
      },
      newResource({ type, name, inputs, provider }) {
        const kind = type.split(":").at(-1);
        made.push({ kind, name, inputs });
        if (type.startsWith("openstack:")) providers.add(provider);
        return { id: name, state: { ...inputs, out: {}, ...results[kind]?.(inputs) } };
      },
    });
    const place = { openstack: { image: "debian-12", externalNetwork: "public" }, zones: ["a", "b"] };
    const network = new Network("net", place, { providers: [new openstack.Provider("east")] });
    const masterPool = new MasterPool("demo", { network, access: { apiCidrs: "192.0.2.1", sshCidrs: "192.0.2.1" } });
    new MinionGroup("web", { masterPool, count: 12 }, { dependsOn: masterPool });
    await pulumi.runtime.waitForRPCs();
  });

  it("all use the network's provider, even in pools that are declared apart from it", () => {
    assert.equal(all("Instance").length, 17);
    assert.deepEqual(
      [...providers].map((provider) => provider.split("::").at(-1)),
      ["east"],
    );
  });

  it("are as many as the docs say a quota must hold", () => {
    assert.deepEqual(
      ["SecGroup", "SecGroupRule", "FloatingIp", "ServerGroup"].map((kind) => all(kind).length),
      [3, 12, 3, 3],
    );
  });

  it("keep a large pool within Nova's usual quota of group members", () => {
    assert.equal(all("Instance", "web").filter(({ inputs }) => inputs.schedulerHints.length > 0).length, 5);
  });

  it("put a volume in its machine's zone only where Cinder has that", () => {
    assert.deepEqual(
      all("Volume")
        .slice(0, 2)
        .map(({ inputs }) => inputs.availabilityZone),
      ["a", undefined],
    );
  });

  it("keep the token encrypted in state", () => {
    const open = JSON.stringify(made, (_, value) => (pulumi.runtime.isRpcSecret(value) ? "hidden" : value));
    assert.doesNotMatch(open, /SECRET/);
  });
});
