const assert = require("node:assert/strict");
const { provider } = require("../../dist/providers/dynamic/ranges");

describe("a cluster's ranges", () => {
  const made = { "network.podCidr": "10.100.0.0/16", "network.serviceCidr": "10.254.0.0/16", __provider: "stub" };

  it("can be anything at creation", () => {
    assert.deepEqual(provider.check(made), []);
  });

  it("are accepted again by a newer Flotilla", () => {
    assert.deepEqual(provider.check({ ...made, __provider: "newer stub" }, made), []);
  });

  it("cannot change, and each refusal gives the value to go back to", () => {
    const [pods, nodes, ...others] = provider.check(
      { ...made, "network.podCidr": "10.8.0.0/16", "network.nodeCidr": "10.1.0.0/24" },
      made,
    );
    assert.match(pods, /^network.podCidr is "10.8.0.0\/16", and was "10.100.0.0\/16" .*set it back/);
    assert.match(nodes, /^network.nodeCidr is "10.1.0.0\/24", and was unset/);
    assert.deepEqual(others, []);
  });
});
