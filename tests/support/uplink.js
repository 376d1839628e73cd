// Run in a network namespace with no route out, which stands in for a host: its own addresses are "the internet".
const { once } = require("node:events");
const { createServer } = require("node:http");
const { run } = require("../../dist/lab/build");
const { machineImage } = require("../../dist/lab/machine-image");
const { atConsole } = require("../../dist/lab/power");
const { renderUserData } = require("../../dist/fragments/cloud-init/user-data");
const { provider: machines } = require("../../dist/providers/clouds/local/machine");
const { provider: networks } = require("../../dist/providers/clouds/local/network");
const { provider: routes } = require("../../dist/providers/clouds/local/routes");
const { createSshKey } = require("../../dist/providers/dynamic/ssh-keys");
const { eventually } = require("./cluster");
const { resolver } = require("./resolver");

async function main() {
  await run("sh", ["-ec", "ip link set lo up; ip address add 192.0.2.77/32 dev lo"]);
  await once(createServer((_, response) => response.end("reached")).listen(80), "listening");
  resolver("127.0.0.53");

  const [network, name, key] = ["uplink", "uplink-probe", createSshKey()];
  const common = { network, mtu: 1500, nameservers: [] };
  const { cidr } = (await networks.create({ ...common, avoid: [] })).out;
  try {
    const userData = renderUserData({ name, authorizedKey: key.publicKey, firstHostKey: key });
    await machines.create({ ...common, cidr, name, image: await machineImage(), volumeSize: 0, secrets: { userData } });
    await eventually(60, () => atConsole(name, "test -e /run/cloud-init/result.json"));
    const reach = async (uplink, host) => {
      await routes.create({ network, cidr, uplink, hostRoutes: [] });
      return atConsole(name, `curl --silent --max-time 10 http://${host}/ || echo refused`);
    };
    const results = {
      off: await reach(false, "192.0.2.77"),
      on: await reach(true, "outside.example"),
      hostLoopback: await reach(true, "192.0.0.2"),
      offAgain: await reach(false, "192.0.2.77"),
      onAgain: await reach(true, "192.0.2.77"),
    };
    console.log(JSON.stringify(results));
  } finally {
    await networks.delete({ network });
  }
}

main().then(() => process.exit());
