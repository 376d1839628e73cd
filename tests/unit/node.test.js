const assert = require("node:assert/strict");
const fc = require("fast-check");
const { cordonAnnotation, nodePatch, nodeSettingsOf } = require("../../dist/model/node");
const { machine, roster, seeded } = require("../support/fixtures");

/** RFC 7386, as the API server applies it. */
function merged(target, patch) {
  if (typeof patch !== "object" || Array.isArray(patch)) return patch;
  const result = { ...target };
  for (const [key, value] of Object.entries(patch)) {
    if (value === null) delete result[key];
    else result[key] = merged(result[key], value);
  }
  return result;
}

const settle = (node, wanted) => merged(node, nodePatch(node, wanted) ?? {});

describe("a Node", function () {
  this.timeout(20_000);
  const theirs = { key: "maintenance", effect: "NoExecute" };
  const node = { metadata: { name: "a", resourceVersion: "7", labels: { theirs: "x" } }, spec: { taints: [theirs] } };
  const plain = { labels: { team: "web" }, taints: [] };

  it("carries its region, zone, pool and owner beside its group's labels", () => {
    assert.deepEqual(nodeSettingsOf(machine("minion", 0), roster([], plain)).labels, {
      "topology.kubernetes.io/region": "RegionOne",
      "topology.kubernetes.io/zone": "az1",
      "flotilla/pool": "default",
      "flotilla/owner": "demo-owner",
      team: "web",
    });
  });

  it("ends with the latest config and what others set, and then needs no patch", () => {
    const [key, value] = [fc.constantFrom("a", "b", "x.example/c"), fc.constantFrom("", "1", "2")];
    const taint = fc.record(
      { key, value, effect: fc.constantFrom("NoSchedule", "NoExecute") },
      { noNullPrototype: true },
    );
    const wanted = fc.record({
      labels: fc.dictionary(key, value, { noNullPrototype: true }),
      taints: fc.uniqueArray(taint, { selector: (one) => one.key + one.effect, maxLength: 3 }),
    });
    const property = fc.property(fc.array(wanted, { minLength: 1, maxLength: 4 }), (history) => {
      const [result, last] = [history.reduce(settle, node), history.at(-1)];
      assert.deepEqual(result.metadata.labels, { theirs: "x", ...last.labels });
      assert.deepEqual(new Set(result.spec.taints), new Set([theirs, ...last.taints]));
      assert.equal(nodePatch(result, last), undefined);
    });
    fc.assert(property, seeded);
  });

  it("needs no patch for the empty taint value that the API leaves out", () => {
    const wanted = { labels: {}, taints: [{ key: "a", value: "", effect: "NoSchedule" }] };
    const stored = merged(settle(node, wanted), { spec: { taints: [{ key: "a", effect: "NoSchedule" }] } });
    assert.equal(nodePatch(stored, wanted), undefined);
  });

  it("gets back a label that was changed by hand", () => {
    const edited = merged(settle(node, plain), { metadata: { labels: { team: "db" } } });
    assert.equal(settle(edited, plain).metadata.labels.team, "web");
  });

  it("loses Flotilla's cordon, but never an operator's", () => {
    const byOperator = merged(node, { spec: { unschedulable: true } });
    const byFlotilla = merged(settle(byOperator, plain), { metadata: { annotations: { [cordonAnnotation]: "" } } });
    assert.equal(settle(byOperator, plain).spec.unschedulable, true);
    assert.equal(settle(byFlotilla, plain).spec.unschedulable, false);
  });

  it("is patched only as it was read", () => {
    assert.equal(nodePatch(node, plain).metadata.resourceVersion, "7");
  });
});
