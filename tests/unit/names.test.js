const assert = require("node:assert/strict");
const fc = require("fast-check");
const { dnsLabel, machineName, slotOf, slotsOf } = require("../../dist/model/names");
const { seeded } = require("../support/fixtures");

describe("names", () => {
  it("stay readable", () => {
    assert.equal(machineName("Prod_EU.1-master", 2, "bcdfg"), "prod-eu-1-master-2-bcdfg");
    assert.equal(dnsLabel("日本", 10), "flotilla");
  });

  it("are valid host names that tell their slot, whatever the stack is called", () => {
    const pool = fc.oneof(fc.string({ maxLength: 120, size: "max" }), fc.string({ unit: "grapheme" }));
    const property = fc.property(pool, fc.nat(9999), (text, slot) => {
      const name = machineName(text, slot, "24567");
      assert.match(name, /^[a-z0-9][-a-z0-9]{0,61}[a-z0-9]$/);
      assert.equal(slotOf(name), slot);
    });
    fc.assert(property, seeded);
  });
});

describe("slots", () => {
  it("lose the one minion that is named in `without`", () => {
    assert.deepEqual(slotsOf(3), [0, 1, 2]);
    assert.deepEqual(slotsOf(2, [1]), [0, 2]);
  });

  it("keep every minion when a group grows", () => {
    const property = fc.property(fc.nat(20), fc.array(fc.nat(25)), (count, without) => {
      const grown = slotsOf(count + 1, without);
      assert.equal(new Set(grown).size, count + 1);
      assert.deepEqual(grown.slice(0, count), slotsOf(count, without));
      assert.ok(grown.every((slot) => !without.includes(slot)));
    });
    fc.assert(property, seeded);
  });
});
