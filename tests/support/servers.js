// Machines that stand for a user's own servers: made without Flotilla, with an account `ops`, behind a bastion.
const { randomBytes } = require("node:crypto");
const { mkdtempSync, rmSync, writeFileSync } = require("node:fs");
const { tmpdir } = require("node:os");
const { join } = require("node:path");
const { machineImage } = require("../../dist/lab/machine-image");
const { labAddress } = require("../../dist/lab/paths");
const { atConsole } = require("../../dist/lab/power");
const { addressAt } = require("../../dist/model/addresses");
const { networkFolder, onHost } = require("../../dist/providers/clouds/local/host");
const machines = require("../../dist/providers/clouds/local/machine").provider;
const networks = require("../../dist/providers/clouds/local/network").provider;
const routes = require("../../dist/providers/clouds/local/routes").provider;
const { createSshKey } = require("../../dist/providers/dynamic/ssh-keys");
const { eventually } = require("./cluster");

async function startServers(names) {
  const [network, key, image] = [randomBytes(4).toString("hex"), createSshKey(), await machineImage()];
  const common = { network, mtu: 1500, nameservers: [] };
  const { cidr } = (await networks.create({ ...common, avoid: [], needs: { uplink: false } })).out;
  await routes.create({ network, cidr, uplink: false, hostRoutes: [`${labAddress}/32`] });
  const folder = mkdtempSync(join(tmpdir(), "flotilla key-"));
  const keyFile = join(folder, "key");
  writeFileSync(keyFile, key.privateKey, { mode: 0o600 });

  async function start(name) {
    const isBastion = name === "bastion";
    const user = {
      name: "ops",
      shell: "/bin/sh",
      ssh_authorized_keys: [key.publicKey],
      sudo: isBastion ? [] : ["ALL=(ALL) NOPASSWD:ALL"],
    };
    const shutOut = `iptables --append INPUT --source ${addressAt(cidr, 2)} --protocol tcp --dport 22 --jump REJECT`;
    const settings = {
      manage_etc_hosts: "localhost",
      users: [user],
      ssh_genkeytypes: ["ed25519", "ecdsa"],
      bootcmd: isBastion ? ["true"] : [shutOut],
    };
    const secrets = { userData: `#cloud-config\n${JSON.stringify(settings)}\n` };
    const { address } = (await machines.create({ ...common, cidr, name, image, volumeSize: 0, secrets })).out;
    await eventually(120, () => atConsole(name, "test -s /run/cloud-init/result.json"));
    const hostKey = await atConsole(name, `cat /etc/ssh/ssh_host_${name.endsWith("1") ? "ecdsa" : "ed25519"}_key.pub`);
    return [name, { name, address, hostKey }];
  }

  const remove = async () => {
    await onHost(["delete_network", networkFolder(network)]);
    rmSync(folder, { recursive: true });
  };
  return { hosts: Object.fromEntries(await Promise.all(names.map(start))), vip: addressAt(cidr, 200), keyFile, remove };
}

/** What a cluster could leave on a host. */
async function hostContents(name) {
  const script = `
    find /etc /opt /usr/local /var/lib /home ! -type d | grep -vE '^/var/lib/(cloud|systemd|dpkg|apt|sudo|haproxy)/|^/etc/(passwd|group|shadow|gshadow)-' | sort
    sha256sum /etc/haproxy/haproxy.cfg
    ip -brief -4 address | sed 's/@if[0-9]*//' | tr -s ' '; ip route; iptables-save | grep '^-'
    findmnt --list --noheadings --output TARGET | grep -v '^/run/user' | sort
    pgrep --list-name 'kube|etcd|containerd|flannel|haproxy|keepalived|pause|coredns' || true`;
  return (await atConsole(name, script)).split("\n");
}

module.exports = { hostContents, startServers };
