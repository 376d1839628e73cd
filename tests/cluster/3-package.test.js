const assert = require("node:assert/strict");
const { copyFileSync, mkdtempSync, rmSync, writeFileSync } = require("node:fs");
const { tmpdir } = require("node:os");
const { join } = require("node:path");
const { run } = require("../../dist/lab/build");
const { projectRoot } = require("../../dist/lab/paths");
const { atConsole } = require("../../dist/lab/power");
const { devDependencies } = require("../../package.json");
const { TestCluster } = require("../support/cluster");
const { hostInventory } = require("../support/host");

describe("the packed tarball, installed in another folder", () => {
  let folder, cluster, inventory;

  before(async () => {
    inventory = await hostInventory();
    folder = mkdtempSync(join(tmpdir(), "flotilla-user-"));
    const packed = await run("npm", ["pack", "--silent", "--ignore-scripts", "--pack-destination", folder], {
      cwd: projectRoot,
    });
    writeFileSync(join(folder, "package.json"), "{}");
    writeFileSync(
      join(folder, "Pulumi.yaml"),
      "name: acme\nruntime: { name: nodejs, options: { typescript: false } }\n",
    );
    copyFileSync(require.resolve("../support/program"), join(folder, "index.js"));
    const packages = [`./${packed.trim()}`, `@pulumi/pulumi@${devDependencies["@pulumi/pulumi"]}`];
    await run("npm", ["install", "--ignore-scripts", "--prefer-offline", ...packages], { cwd: folder });

    cluster = await TestCluster.create("own", {}, folder);
    cluster.stack.env.PATH = `${join(folder, "node_modules/.bin")}:${cluster.stack.env.PATH}`;
    await cluster.up();
  });
  after(async () => {
    await cluster?.stack.remove();
    rmSync(folder, { recursive: true });
  });

  it("makes two clusters side by side, each with a range of its own", () => {
    assert.equal(new Set(cluster.endpoints).size, 2);
  });

  it("builds a cluster from the components, with HAProxy on its master and flannel's host-gw", async () => {
    await cluster.validate("--cluster", "parts");
    assert.match(await atConsole(cluster.minions[0].name, "ip route"), /^10\.100\.0\.0\/24 via 10\.0\.\S+ dev host0/m);
  });

  it("carries pods' traffic over flannel's udp", async () => {
    assert.match(await cluster.validate("--cluster", "whole"), /^ok +pods on different nodes exchange/m);
  });

  it("asks which cluster is meant", async () => {
    const { ok, output } = await cluster.flotilla("validate");
    assert.equal(ok, false);
    assert.match(output, /--cluster: (parts, whole|whole, parts)/);
  });

  it("writes a key of the user's own", () => {
    assert.equal(cluster.created, true);
  });

  it("destroys both, and leaves nothing", async () => {
    await cluster.stack.pulumi("destroy", "--yes");
    assert.deepEqual(await hostInventory(), inventory);
  });
});
