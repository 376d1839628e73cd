const assert = require("node:assert/strict");
const fc = require("fast-check");
const { program } = require("../../dist/remote/shell");
const { bash, seeded } = require("../support/fixtures");

describe("a program for a machine", function () {
  this.timeout(20_000);

  it("hands any text to bash as data", async () => {
    const marks = fc.constantFrom(
      ...`"' \\\n\r\t;&|*~!#%$é\x01\x7f`,
      "$(echo x)",
      "`echo x`",
      "${PATH}",
      "\n}\n",
      "-n",
    );
    const words = fc.array(fc.string({ unit: fc.oneof(marks, fc.string()) }), { minLength: 40 });
    const property = fc.asyncProperty(words, async (values) => {
      const result = await bash(program(String.raw`show() { printf '%s\0' "$@"; }`, [["show", ...values]]));
      assert.deepEqual(result, { status: 0, stdout: `${values.join("\0")}\0`, stderr: "" });
    });
    await fc.assert(property, { ...seeded, numRuns: 25 });
  });

  it("stops at the first call that fails", async () => {
    const { status, stdout } = await bash(program("", [["echo", 1], ["false"], ["echo", 2]]));
    assert.deepEqual([status, stdout], [1, "1\n"]);
  });

  it("runs nothing when the connection is cut midway", async () => {
    const whole = program("", [
      ["echo", "first"],
      ["echo", "second"],
    ]);
    const { status, stdout } = await bash(whole.slice(0, whole.indexOf("second")));
    assert.deepEqual([status, stdout], [2, ""]);
  });
});
