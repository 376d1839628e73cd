const assert = require("node:assert/strict");
const { BlockList } = require("node:net");
const fc = require("fast-check");
const {
  addressAt,
  apiServiceAddress,
  dnsServiceAddress,
  isCidr,
  overlaps,
  sizeOf,
} = require("../../dist/model/addresses");
const { seeded } = require("../support/fixtures");

const numberOf = (address) => Buffer.from(address.split(".").map(Number)).readUInt32BE();
const ranges = (addresses, min) => fc.tuple(addresses, fc.integer({ min, max: 32 })).map((parts) => parts.join("/"));

/** Node's own arithmetic, as a second opinion. */
function holds(cidr, address) {
  const [base, length] = cidr.split("/");
  const list = new BlockList();
  list.addSubnet(base, Number(length));
  return list.check(address);
}

describe("addresses", function () {
  this.timeout(20_000);
  it("are numbered in order, and stay inside their range", () => {
    const property = fc.property(ranges(fc.ipV4(), 0), fc.nat(), (cidr, number) => {
      const offset = number % sizeOf(cidr);
      assert.ok(holds(cidr, addressAt(cidr, offset)));
      assert.ok(holds(cidr, addressAt(cidr, sizeOf(cidr) - 1)));
      assert.equal(numberOf(addressAt(cidr, offset)) - numberOf(addressAt(cidr, 0)), offset);
      assert.throws(() => addressAt(cidr, sizeOf(cidr)), RangeError);
    });
    fc.assert(property, seeded);
  });

  it("overlap exactly when one range holds the other's address", () => {
    const near = ranges(
      fc.nat(255).map((octet) => `200.0.0.${octet}`),
      24,
    );
    const property = fc.property(near, near, (one, other) => {
      assert.equal(overlaps(one, other), holds(one, other.split("/")[0]) || holds(other, one.split("/")[0]));
    });
    fc.assert(property, { ...seeded, numRuns: 300 });
  });

  it("do not overlap in ranges that only touch", () => {
    assert.equal(overlaps("10.0.0.0/24", "10.0.1.0/24"), false);
    assert.equal(overlaps("10.0.0.0/24", "10.0.0.255/32"), true);
  });

  it("give the API the first Service address, and DNS the tenth", () => {
    assert.equal(apiServiceAddress("10.254.0.0/16"), "10.254.0.1");
    assert.equal(dnsServiceAddress("192.168.7.224/27"), "192.168.7.234");
  });

  it("are refused in forms that programs read differently", () => {
    assert.deepEqual(
      ["10.0.0.0", "10.1/16", "010.0.0.0/8", "0xa.0.0.0/8", "10.0.0.0/33", "::/0", ""].filter(isCidr),
      [],
    );
  });
});
