const assert = require("node:assert/strict");
const { run } = require("../../dist/lab/build");
const { hostInventory } = require("../support/host");

describe("the local cloud's uplink", () => {
  it("lets a machine resolve and reach what its host can, but not the host's loopback, and only while it is on", async () => {
    const inventory = await hostInventory();
    const script = `
      mount -t tmpfs tmpfs /mnt
      echo nameserver 127.0.0.53 >/mnt/resolv.conf
      mount --bind /mnt/resolv.conf /etc/resolv.conf
      exec node "$0"`;
    const output = await run("unshare", [
      "--net",
      "--mount",
      "sh",
      "-ec",
      script,
      require.resolve("../support/uplink"),
    ]);
    const expected = {
      off: "refused",
      on: "reached",
      hostLoopback: "refused",
      offAgain: "refused",
      onAgain: "reached",
    };
    assert.deepEqual(JSON.parse(output), expected);
    assert.deepEqual(await hostInventory(), inventory);
  });
});
