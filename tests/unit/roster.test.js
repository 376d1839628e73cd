const assert = require("node:assert/strict");
const { changedKeys } = require("../../dist/providers/dynamic/provider");
const { provider } = require("../../dist/providers/dynamic/roster");
const { machine, machines, settings } = require("../support/fixtures");

/** What `out` is after each of several runs. */
async function runs(...pools) {
  const outs = [];
  let state;
  for (const pool of pools) {
    const news = { machines: pool, settings: settings() };
    if (!state) state = { ...news, ...(await provider.create(news)) };
    const verdict = provider.diff(state, news, changedKeys(state, news));
    if (verdict !== "keep") state = { ...news, ...(await provider[verdict](state, news)) };
    outs.push(state.out);
  }
  return outs;
}

describe("a roster", () => {
  const [one, three] = [machines("master", 1), machines("master", 3)];

  it("counts a reverted change as a change, and an idle run as none", async () => {
    const outs = await runs(one, one, three, one);
    assert.deepEqual(
      outs.map(({ revision }) => revision),
      [1, 1, 2, 3],
    );
  });

  it("keeps its owner, which no other pool has", async () => {
    const [[first, second], [other]] = [await runs(one, three), await runs(one)];
    assert.equal(second.owner, first.owner);
    assert.notEqual(other.owner, first.owner);
  });

  it("remembers masters that left, until they come back", async () => {
    const outs = await runs(three, one, machines("master", 2));
    assert.deepEqual(
      outs.map(({ former }) => former),
      [[], three.slice(1), [machine("master", 2)]],
    );
  });

  it("does not remember minions", async () => {
    assert.deepEqual((await runs(machines("minion", 2), [])).at(-1).former, []);
  });
});
