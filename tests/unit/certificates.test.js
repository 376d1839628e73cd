const assert = require("node:assert/strict");
const { createPrivateKey, X509Certificate } = require("node:crypto");
const { parse } = require("yaml");
const { clientIdentity, issue, leafTimes } = require("../../dist/providers/dynamic/certificates");
const kubeconfig = require("../../dist/providers/dynamic/kubeconfig");
const { createPki } = require("../../dist/providers/dynamic/pki");

const [serverAuth, clientAuth] = ["1.3.6.1.5.5.7.3.1", "1.3.6.1.5.5.7.3.2"];
const daysUntil = (time) => Math.round((new Date(time) - Date.now()) / 86_400_000);

describe("certificates", function () {
  this.timeout(20_000);
  let pki;
  const authority = (name) => new X509Certificate(pki.authorities[name].certificate);
  const request = { authority: "kubernetes", commonName: "a", client: true };
  const leaf = async (changes) => new X509Certificate((await issue(pki, { ...request, ...changes })).certificate);

  before(async () => {
    pki = await createPki();
  });

  it("are trusted by their own authority and by neither of the others", async () => {
    const names = ["kubernetes", "etcd", "frontProxy"];
    for (const name of names) {
      const certificate = await leaf({ authority: name });
      assert.ok(certificate.checkIssued(authority(name)));
      assert.deepEqual(
        names.filter((other) => certificate.verify(authority(other).publicKey)),
        [name],
      );
    }
  });

  it("come with a key of their own", async () => {
    const [one, other] = [await issue(pki, request), await issue(pki, request)];
    assert.ok(new X509Certificate(one.certificate).checkPrivateKey(createPrivateKey(one.privateKey)));
    assert.notEqual(one.privateKey, other.privateKey);
  });

  it("are already valid on a clock that is 2 minutes behind", async () => {
    for (const { validFrom } of [await leaf(), authority("kubernetes")]) {
      assert.ok(Date.parse(validFrom) <= Date.now() - 120_000, validFrom);
    }
  });

  it("last a year, are renewed with a third left, and last two days when made for one run", async () => {
    const { cert } = await clientIdentity(pki, request);
    const times = [
      (await leaf()).validTo,
      leafTimes().renewAt,
      new X509Certificate(cert).validTo,
      authority("etcd").validTo,
    ];
    assert.deepEqual(times.map(daysUntil), [365, 243, 2, 3650]);
  });

  it("serve or authenticate only as asked, and cannot sign", async () => {
    assert.deepEqual((await leaf()).keyUsage, [clientAuth]);
    assert.deepEqual((await leaf({ names: ["a"], client: false })).keyUsage, [serverAuth]);
    assert.deepEqual((await leaf({ names: ["a"] })).keyUsage, [serverAuth, clientAuth]);
    assert.deepEqual([(await leaf()).ca, authority("kubernetes").ca], [false, true]);
  });

  it("tell names from addresses", async () => {
    const { subjectAltName } = await leaf({ names: ["k8s.example.org", "10.0.0.10"] });
    assert.equal(subjectAltName, "DNS:k8s.example.org, IP Address:10.0.0.10");
  });

  it("take a name that looks like a group as a name", async () => {
    const certificate = await leaf({ commonName: "a, O=system:masters", groups: ["x", "y"] });
    assert.deepEqual({ ...certificate.toLegacyObject().subject }, { O: ["x", "y"], CN: "a, O=system:masters" });
  });

  it("give the administrator a group whose rights can be revoked", async () => {
    const server = "https://10.0.0.10:6443";
    const { clusters, users } = parse(
      (await kubeconfig.provider.create({ name: "no", server, secrets: { pki } })).secretOut,
    );
    const admin = new X509Certificate(Buffer.from(users[0].user["client-certificate-data"], "base64"));
    const trusted = new X509Certificate(Buffer.from(clusters[0].cluster["certificate-authority-data"], "base64"));
    assert.equal(admin.subject, "O=flotilla:admins\nCN=flotilla:admin");
    assert.ok(admin.verify(trusted.publicKey));
    assert.equal(clusters[0].cluster.server, server);
  });
});
