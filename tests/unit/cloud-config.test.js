const assert = require("node:assert/strict");
const { rootCertificates } = require("node:tls");
const { readConfig } = require("../../dist/components/config");
const { nameOfCloud } = require("../../dist/providers/clouds");
const { createSshKey } = require("../../dist/providers/dynamic/ssh-keys");
require("../support/fixtures");

const refuses = (config, ...causes) => causes.forEach((cause) => assert.throws(() => readConfig(config), cause));

describe("config for OpenStack", () => {
  const access = { apiCidrs: "198.51.100.7", sshCidrs: ["0.0.0.0/0"] };
  const config = (openstack, rest) => ({
    openstack: { image: "debian-12", externalNetwork: "public", ...openstack },
    access,
    ...rest,
  });

  it("names all that is missing at once", () => {
    refuses(
      { cloud: "OpenStack" },
      /access.apiCidrs: list/,
      /access.sshCidrs: list/,
      /openstack.image: name/,
      /openstack.externalNetwork: name/,
    );
  });

  it("never makes a local cluster because `cloud` was forgotten", () => {
    assert.equal(nameOfCloud(readConfig(config({}, { local: { mtu: 1450 } }))), "openstack");
  });

  it("takes an address and its range as one entry of an allow list", () => {
    const apiCidrs = ["198.51.100.7", " 198.51.100.7/32"];
    assert.deepEqual(readConfig(config({}, { access: { ...access, apiCidrs } })).access.apiCidrs, ["198.51.100.7/32"]);
  });

  it("has no balancers beside Octavia", () => {
    assert.equal(readConfig(config({ octavia: "yes" })).balancers.count, 0);
    refuses(
      config({ octavia: true }, { balancers: { count: 2 } }),
      /balancers.count is 2: it must be 0, since Octavia/,
    );
  });

  it("refuses settings that an existing subnet would ignore, and ranges that overlap a new one", () => {
    const network = { nodeCidr: "10.1.0.0/24", nameservers: ["192.0.2.53"] };
    refuses(config({ subnet: "ours" }, { network }), /network.nodeCidr is/, /network.nameservers is/);
    refuses(config({}, { network: { podCidr: "10.0.0.0/12" } }), /network.podCidr is .* overlaps the machines' range/);
  });

  it("keeps only the certificates of a bundle, however it was saved", () => {
    const [clean] = rootCertificates;
    const read = (trustedCertificates) => readConfig({ trustedCertificates }).trustedCertificates;
    const withKey = `# ours\r\n${clean.replaceAll("\n", "\r\n")}\n-----BEGIN PRIVATE KEY-----\nAAAA\n-----END PRIVATE KEY-----`;
    for (const typed of [withKey, clean.replaceAll("\n", " "), read(clean)]) assert.equal(read(typed), read(clean));
    assert.equal(read(clean).replace(/\s/g, ""), clean.replace(/\s/g, ""));
    refuses({ trustedCertificates: clean.slice(0, 200) }, /cut short/);
  });
});

describe("config for the user's own hosts", () => {
  const hostKey = createSshKey().publicKey.trim();
  const host = (number, more) => ({ address: `192.0.2.${number}`, hostKey, ...more });
  const config = (hosts, rest) => ({ hosts: { vip: "192.0.2.100", masters: [host(1)], ...hosts }, ...rest });

  it("takes counts and groups from the lists, and takes its own result again", () => {
    const read = readConfig(
      config({ minions: { web: [host(2), host(3)] } }, { minions: { web: { labels: { a: "b" } } } }),
    );
    assert.deepEqual(
      [read.masters.count, read.balancers.count, Object.keys(read.minions), read.minions.web.count],
      [1, 0, ["web"], 2],
    );
    assert.deepEqual(readConfig(read), read);
    assert.deepEqual(readConfig(config()).minions, {});
  });

  it("refuses a count that disagrees with its list, an even number of masters, and a group with no list", () => {
    refuses(
      config({}, { masters: { count: 3 } }),
      /masters.count is 3: it must be 1, since hosts.masters lists that many/,
    );
    refuses(config({ masters: [host(1), host(2)] }), /^[^\n]*\n {2}- hosts.masters: list 1, 3, 5 or 7 hosts[^\n]*$/);
    refuses(config({}, { minions: { gpu: {} } }), /minions.gpu: list its hosts under hosts.minions.gpu/);
  });

  it("refuses a name or an address that two hosts share", () => {
    refuses(config({ spares: [host(1)] }), /hosts.spares.0.address is "192.0.2.1": hosts.masters.0 has it too/);
    refuses(config({ spares: [host(2, { name: "A" }), host(3, { name: "a" })] }), /hosts.spares.1.name is "a"/);
    refuses(config({ spares: [host(2, { sshAddress: "192.0.2.1" })] }), /hosts.spares.0.sshAddress/);
    refuses(config({ spares: [host(100)] }), /hosts.vip is "192.0.2.100": hosts.spares.0 has it/);
    assert.ok(readConfig(config({ spares: [host(2, { sshAddress: "192.0.2.1", port: 2222 })] })));
  });

  it("reads a host key from its file or from ssh-keyscan", () => {
    for (const typed of [
      `${hostKey} root@m1\n`,
      hostKey.replace(" ", "\u00a0"),
      `# 192.0.2.1:22 SSH-2.0\n192.0.2.1 ${hostKey}`,
    ])
      assert.equal(readConfig(config({ masters: [host(1, { hostKey: typed })] })).hosts.masters[0].hostKey, hostKey);
    refuses(
      config({ masters: [host(1, { hostKey: "SHA256:abc" })] }),
      /hosts.masters.0.hostKey is "SHA256:abc": use the host's public key/,
    );
  });

  it("refuses a host key that is cut short, and says how the usual slips should be written", () => {
    refuses(config({ masters: [host(1, { hostKey: hostKey.slice(0, 60) })] }), /the key is cut short/);
    refuses(
      config({ minions: [host(2, { hostKey: `${hostKey} root@w1` })] }),
      /"hostKey":"ssh-ed25519 .*hosts.minions.default/,
    );
    refuses(
      { "hosts.user": "ops", minions: { count: 3 } },
      /hosts.user: .*--path/,
      /minions.count is 3: .*minions.default.count/,
    );
  });

  it("wants one address for the API, and refuses what would have no effect", () => {
    for (const hosts of [{ vip: undefined }, { apiBalancer: "lb.example.org" }])
      refuses(config(hosts), /hosts.vip.*: set either it, .* or hosts.apiBalancer/);
    refuses(
      config({}, { masters: { flavor: "big" }, access: { apiCidrs: "192.0.2.0/24" } }),
      /masters.flavor is "big": the hosts cloud makes no/,
      /access.apiCidrs is/,
    );
  });

  it("never shows a private key that was pasted in place of its path", () => {
    const keyFile = "-----BEGIN OPENSSH PRIVATE KEY-----\nSECRETSECRET\n-----END OPENSSH PRIVATE KEY-----";
    assert.throws(
      () => readConfig(config({ keyFile })),
      ({ message }) => /hosts.keyFile/.test(message) && !/SECRET/.test(message),
    );
  });
});
