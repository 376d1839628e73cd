// Plain data for unit tests: one small cluster, of which a test changes the part that it is about.
const { execFile } = require("node:child_process");
const { createHash } = require("node:crypto");
const { z } = require("zod");
const { artifactNames } = require("../../dist/model/artifacts");
const { configShape } = require("../../dist/model/config/schema");
const { pin } = require("../../dist/model/release");

// The lab's shell sets this, and tests must see Flotilla's own defaults.
delete process.env.FLOTILLA_DEFAULTS;

const defaults = z.object(configShape).parse({});

const seeded = { seed: 20270102 };

const sha256 = (bytes) => createHash("sha256").update(bytes).digest("hex");

function machine(role, slot) {
  const address = `10.0.0.${{ balancer: 20, master: 30, minion: 40 }[role] + slot}`;
  const name = `demo-${role}-${slot}-bcdfg`;
  const addresses = { address, externalAddress: address, sshAddress: address };
  return { name, id: `id-${name}`, role, slot, zone: "az1", hostKey: "ssh-ed25519 AAAA", ...addresses };
}

const machines = (role, count) => Array.from({ length: count }, (_, slot) => machine(role, slot));

const facts = (changes) => ({
  distribution: "debian",
  distributionVersion: "12",
  processor: "x86_64",
  cgroupVersion: 2,
  cpus: 2,
  memoryMiB: 1960,
  machineId: "0123456789abcdef",
  home: "/home/flotilla",
  interface: "eth0",
  networkFile: "10-eth0.network",
  resolvConf: "/run/systemd/resolve/resolv.conf",
  hasEtcdData: false,
  marker: "",
  services: {},
  ...changes,
});

const release = ({ version = "1.36.4", ...changes } = {}) => ({
  ...pin({ version, versions: {}, images: {} }),
  architecture: "amd64",
  registries: [],
  artifacts: Object.fromEntries(artifactNames.map((name) => [name, { urls: [], sha256: sha256(name + version) }])),
  ...changes,
});

const settings = ({ cluster, ...changes } = {}) => ({
  name: "default",
  cluster: {
    id: "demo-id",
    name: "demo",
    region: "RegionOne",
    endpoint: { address: "10.0.0.10", externalAddress: "198.51.100.10" },
    hasController: false,
    sshKeys: [],
    kubeletConfig: {},
    network: defaults.network,
    allowCgroupV1: false,
    timeouts: defaults.timeouts,
    ...cluster,
  },
  release: release(),
  extraArgs: {},
  labels: {},
  taints: [],
  extraNames: [],
  allowPrivileged: true,
  bindings: [],
  backups: defaults.backups,
  ...changes,
});

const roster = (members, changes) => ({
  owner: "demo-owner",
  revision: 1,
  machines: members,
  former: [],
  settings: settings(changes),
});

/** Runs a program from standard input, as machines do, with none of the caller's proxy settings. */
function bash(program) {
  return new Promise((resolve) => {
    const child = execFile("bash", ["--norc", "-s"], { env: { PATH: process.env.PATH } }, (_, stdout, stderr) =>
      resolve({ status: child.exitCode, stdout, stderr }),
    );
    child.stdin.end(program);
  });
}

/** Keeps a provider's progress lines out of the test report. */
async function quietly(work) {
  const { log } = console;
  console.log = () => undefined;
  try {
    return await work();
  } finally {
    console.log = log;
  }
}

module.exports = { bash, facts, machine, machines, quietly, release, roster, seeded, settings, sha256 };
