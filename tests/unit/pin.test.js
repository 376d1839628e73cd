const assert = require("node:assert/strict");
const { provider } = require("../../dist/providers/dynamic/pin");

describe("a name that is pinned to an id", () => {
  const inputs = (found, subject = 'subnet "ours"') => ({ subject, found, lasting: true });
  const state = { ...inputs({ id: "a" }), out: { id: "a" } };

  it("must stand for something at first, but not later", () => {
    const gone = inputs({ problem: "there is none" });
    assert.deepEqual(provider.check(gone), ['The subnet "ours" cannot be used: there is none']);
    assert.deepEqual([provider.check(gone, state), provider.diff(state, gone)], [[], "keep"]);
  });

  it("keeps its id when the name passes to another", () => {
    assert.equal(provider.diff(state, inputs({ id: "b" })), "keep");
  });

  it("can be named in another way, but not be another, when the cluster is built on it", () => {
    assert.equal(provider.diff(state, inputs({ id: "a" }, 'subnet "a"')), "keep");
    assert.throws(
      () => provider.diff(state, inputs({ id: "b" }, 'subnet "b"')),
      /subnet "b" is not a, on which the cluster was made/,
    );
  });
});
