const assert = require("node:assert/strict");
const { X509Certificate } = require("node:crypto");
const { authorityWarning, rotationProblem, trustedBy } = require("../../dist/model/rotation");
const { createAuthority, crossSign } = require("../../dist/providers/dynamic/certificates");

describe("a rotation", () => {
  it("goes trust, reissue, retire, and can be left only when it is done", () => {
    const phases = [undefined, "trust", "reissue", "retire"];
    const moves = phases.map((from) => phases.filter((to) => to !== from && !rotationProblem(from, to)));
    assert.deepEqual(moves, [["trust"], ["reissue"], ["retire"], [undefined, "trust"]]);
  });

  it("trusts the same bundle before and after the keys change places", () => {
    const [old, fresh] = ["old\n", "new\n"].map((certificate) => ({ authorities: { etcd: { certificate } } }));
    const bundles = [old, { ...old, spare: fresh }, { ...fresh, spare: old }, fresh].map((pki) =>
      trustedBy(pki, "etcd"),
    );
    assert.deepEqual(bundles, ["old\n", "new\nold\n", "new\nold\n", "new\n"]);
  });

  it("is called for two years before the authorities expire", async () => {
    const pki = { authorities: { kubernetes: await createAuthority("ca") } };
    const inYears = (years) => authorityWarning(pki, new Date(Date.now() + years * 365 * 86_400_000));
    assert.equal(inYears(7.9), undefined);
    assert.match(inYears(8.1), /expire on \d{4}-\d\d-\d\d: replace them with `rotation`/);
  });

  it("has the old authority vouch for the new one", async () => {
    const [old, fresh] = [await createAuthority("old"), await createAuthority("new")];
    const [bridge, oldRoot, freshRoot] = [await crossSign(fresh, old), old.certificate, fresh.certificate].map(
      (pem) => new X509Certificate(pem),
    );
    assert.ok(bridge.ca && bridge.checkIssued(oldRoot) && bridge.verify(oldRoot.publicKey));
    assert.ok(bridge.subject === freshRoot.subject && bridge.publicKey.equals(freshRoot.publicKey));
  });
});
