const { readFileSync } = require("node:fs");
const { join } = require("node:path");
const { built, run } = require("../../dist/lab/build");
const { machineImage } = require("../../dist/lab/machine-image");
const { mirrorFolder } = require("../../dist/lab/mirror");
const { mirrorUrl } = require("../../dist/lab/paths");

/** The lab's image less some packages, which the mirror then serves, and with two faults that start at boot. */
async function awkwardImage() {
  const [base, script] = [await machineImage(), join(__dirname, "awkward-image.sh")];
  const folder = await built("awkward-image", [base, readFileSync(script, "utf8")], (folder) =>
    run("bash", [script, base, `${mirrorUrl}/apt`], { cwd: folder }),
  );
  await run("ln", ["-sfn", join(folder, "apt"), join(mirrorFolder, "apt")]);
  return join(folder, "root");
}

module.exports = { awkwardImage };
