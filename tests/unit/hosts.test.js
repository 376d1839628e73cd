const assert = require("node:assert/strict");
const { objections } = require("../../dist/providers/clouds/hosts/inspection");

describe("a host that the user already has", () => {
  const fit = {
    skewSeconds: 2,
    addresses: ["192.0.2.1"],
    routes: ["192.0.2.0/24", "10.0.0.0/8"],
    listening: [22],
    occupants: [],
  };
  const against = (found, role = "master") =>
    [
      ...objections({ address: "192.0.2.1" }, { ...fit, ...found }, role, {
        network: "ours",
        podCidr: "10.100.0.0/16",
        serviceCidr: "10.254.0.0/16",
      }),
    ].join("\n");

  it("is taken when it is bare", () => {
    assert.equal(against({}), "");
  });

  it("is refused for a wrong clock, or an address that it does not have", () => {
    assert.match(against({ skewSeconds: -120 }), /clock is 120 s behind/);
    assert.match(against({ addresses: ["192.0.2.9"] }), /none of its interfaces has 192.0.2.1, only 192.0.2.9/);
  });

  it("is refused when the pods' range would hide a network of its own", () => {
    assert.match(against({ routes: ["10.100.7.0/24"] }), /route to 10.100.7.0\/24, which is in network.podCidr/);
  });

  it("is refused for a busy port only if its role needs that", () => {
    assert.match(against({ listening: [2379] }), /port 2379/);
    assert.equal(against({ listening: [2379] }, "minion"), "");
  });

  it("may be busy with this cluster's own services, but not with another's", () => {
    const busy = { listening: [6443], occupants: ["etcd.service"] };
    assert.equal(against({ ...busy, claim: { network: "ours" } }), "");
    assert.match(
      against({ ...busy, claim: { network: "theirs", name: "m1" } }),
      /^it belongs to another cluster, as m1.*flotilla-reset` there$/,
    );
  });
});
