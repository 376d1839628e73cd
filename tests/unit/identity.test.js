const assert = require("node:assert/strict");
const { provider } = require("../../dist/providers/dynamic/identity");
const { changedKeys } = require("../../dist/providers/dynamic/provider");

const traits = { image: "debian-12", flavor: "small", architecture: "amd64", volumeSize: 25 };
const inputs = {
  pool: "demo-web",
  slot: 1,
  zones: ["a", "b"],
  traits,
  volumeDevices: "/dev/vdb /dev/nvme?n1",
  authorizedKey: "ssh-ed25519 AAAA",
};
const create = (changes) => provider.create({ ...inputs, ...changes });

describe("a slot's machine", () => {
  let state;
  const verdict = (changes, old = state) => {
    const news = { ...inputs, ...changes };
    return provider.diff(old, news, changedKeys(old, news));
  };

  before(async () => {
    state = { ...inputs, ...(await create()) };
  });

  it("has a new name and host key each time it is made", async () => {
    const { out } = await create();
    assert.match(out.name, /^demo-web-1-[a-z0-9]{5}$/);
    assert.notEqual(out.name, state.out.name);
    assert.notEqual(out.hostKey, state.out.hostKey);
  });

  it("is spread over the zones by slot", async () => {
    const made = await Promise.all([0, 1, 2].map((slot) => create({ slot })));
    assert.deepEqual(
      made.map(({ out }) => out.zone),
      ["a", "b", "a"],
    );
  });

  it("stays when Flotilla writes user-data differently", () => {
    const older = { ...state, secretOut: { ...state.secretOut, userData: "an older fragment" } };
    assert.equal(verdict({ volumeDevices: "/dev/sdb" }, older), "keep");
  });

  it("stays when zones are added or reordered, or another's zone goes", () => {
    for (const zones of [["c", "a", "b"], ["b", "a"], ["b"]]) assert.equal(verdict({ zones }), "keep");
  });

  it("is replaced when its own zone goes", () => {
    assert.equal(verdict({ zones: ["a"] }), "replace");
  });

  it("is replaced for another image, flavor, architecture or volume", () => {
    for (const change of [{ image: "debian-13" }, { flavor: "big" }, { architecture: "arm64" }, { volumeSize: 50 }]) {
      assert.equal(verdict({ traits: { ...traits, ...change } }), "replace");
    }
  });
});

describe("user-data", () => {
  function partsOf(userData) {
    const [, boundary] = /^Content-Type: multipart\/mixed; boundary="(.+)"\nMIME-Version: 1.0\n\n/.exec(userData);
    const [, ...parts] = userData.split(`\n--${boundary}`);
    assert.equal(parts.pop(), "--\n");
    return Object.fromEntries(parts.map((part) => /^\nContent-Type: ([^;]+)[^\n]*\n\n(.*)$/s.exec(part).slice(1)));
  }
  const configOf = (userData) => JSON.parse(partsOf(userData)["text/cloud-config"].replace(/^#cloud-config\n/, ""));

  it("is multipart MIME that names the machine and lets Flotilla in", async () => {
    const { out, secretOut } = await create();
    const { hostname, users } = configOf(secretOut.userData);
    assert.equal(hostname, out.name);
    assert.deepEqual(users.find(({ name }) => name === "flotilla").ssh_authorized_keys, [inputs.authorizedKey]);
  });

  it("mounts a volume only where there is one", async () => {
    const script = async (volumeSize) =>
      partsOf((await create({ traits: { ...traits, volumeSize } })).secretOut.userData)["text/x-shellscript"];
    assert.match(await script(25), /^#!\/bin\/bash\n.*patterns='\/dev\/vdb \/dev\/nvme\?n1'/s);
    assert.equal(await script(0), undefined);
  });

  it("holds no private key but the one that is replaced at first contact", async () => {
    const { out, secretOut } = await create();
    const keys = configOf(secretOut.userData).ssh_keys;
    assert.equal(secretOut.userData.match(/BEGIN [A-Z ]*PRIVATE KEY/g).length, 1);
    assert.equal(keys.ed25519_public, out.firstHostKey);
    assert.notEqual(out.firstHostKey, out.hostKey);
    assert.notEqual(keys.ed25519_private, secretOut.hostPrivateKey);
  });

  it("fits the 16 KB that the strictest clouds allow", async () => {
    assert.ok(Buffer.byteLength((await create()).secretOut.userData) < 16384);
  });
});
