const assert = require("node:assert/strict");
const boot = require("../../dist/model/boot");

const { hasBooted } = boot;
const bootFailure = (report, before = report.console) => boot.bootFailure(report, before);

describe("a machine's console", () => {
  const finished =
    "[   21.3] cloud-init[612]: Cloud-init v. 22.4.2 finished at Sat, 02 Jan 2027 10:00:00 +0000. Datasource";

  it("shows when waiting is no use", () => {
    assert.match(
      bootFailure({ console: "[ 1.2] Kernel panic - not syncing: VFS: Unable to mount root fs" }),
      /panicked/,
    );
    assert.match(bootFailure({ console: `${finished} DataSourceNone.  Up 250 seconds` }), /found no user-data/);
    assert.equal(bootFailure({ fault: "No valid host", console: "" }), "No valid host");
  });

  it("shows no failure in a panic that the machine is getting over", () => {
    assert.equal(bootFailure({ console: "Kernel panic" }, ""), undefined);
    assert.equal(bootFailure({ console: "Kernel panic\nLinux version 6.8.0\nStarting" }), undefined);
  });

  it("shows no failure in a boot that is slow, or done", () => {
    const [slow, done] = [
      "A start job is running for Wait for Network",
      `${finished} DataSourceConfigDrive [net,ver=2]`,
    ];
    assert.deepEqual(
      [slow, done].map((console) => [bootFailure({ console }), hasBooted({ console })]),
      [
        [undefined, false],
        [undefined, true],
      ],
    );
  });
});
