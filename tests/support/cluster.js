// What the tests on real clusters share.
const assert = require("node:assert/strict");
const { writeFileSync } = require("node:fs");
const { join } = require("node:path");
const { setTimeout: sleep } = require("node:timers/promises");
const { run } = require("../../dist/lab/build");
const { atConsole } = require("../../dist/lab/power");
const { apiOf, LabStack } = require("../../dist/lab/stack");
const { imageOf } = require("../../dist/model/release");
const { https } = require("../../dist/remote/https");
const { until } = require("../../dist/remote/wait");

const names = (machines) => machines.map(({ name }) => name);

class TestCluster {
  static async create(name, config, cwd) {
    return Object.assign(new TestCluster(), { stack: await LabStack.create(name, config, cwd) });
  }

  /** Changes config, runs `pulumi up`, reads the outputs again, and returns what it printed. */
  async up(config = {}, ...args) {
    this.stack.configure(config);
    const output = await this.stack.pulumi("up", "--yes", "--skip-preview", ...args);
    await this.readOutputs();
    return output;
  }

  async readOutputs() {
    Object.assign(this, await this.stack.outputs());
    this.api = apiOf(this.kubeconfig);
  }

  preview(config) {
    this.stack.configure(config);
    return this.stack.pulumi("preview");
  }

  /** Runs a `pulumi` command that must fail, and returns what it printed. */
  async refused(config, ...args) {
    this.stack.configure(config);
    const { ok, output } = await this.stack.start("pulumi", ...args).ended;
    assert.equal(ok, false, `it succeeded:\n${output}`);
    return output;
  }

  /** Starts `pulumi up`, and kills it as soon as it prints something that matches. */
  async killedAt(config, pattern) {
    this.stack.configure(config);
    const running = this.stack.start("pulumi", "up", "--yes", "--skip-preview");
    while (!pattern.test(running.output())) {
      assert.equal(running.child.exitCode, null, `it ended without printing ${pattern}:\n${running.output()}`);
      await sleep(20);
    }
    const children = async (pattern) =>
      (await run("pgrep", ["--parent", String(running.child.pid), "--full", pattern])).trim().split("\n");
    const [plugins, languageHosts] = [await children("dynamic-provider"), await children("pulumi-language-nodejs")];
    running.child.kill("SIGKILL");
    // Pulumi's own language host does not notice that the engine has died.
    for (const pid of languageHosts) process.kill(Number(pid), "SIGKILL");
    await this.stack.pulumi("cancel", "--yes");
    return plugins;
  }

  get machines() {
    return [...this.balancers, ...this.masters, ...this.minions];
  }

  kubectl(...args) {
    const file = join(this.stack.folder, "kubeconfig");
    writeFileSync(file, this.kubeconfig);
    return this.stack.run("kubectl", "--kubeconfig", file, "--cache-dir", join(this.stack.folder, "cache"), ...args);
  }

  flotilla(...args) {
    return this.stack.start("flotilla", ...args).ended;
  }

  /** Runs a `flotilla` command that must succeed, and returns what it printed. */
  async command(...args) {
    const { ok, output } = await this.flotilla(...args);
    assert.ok(ok, output.slice(-6000));
    return output;
  }

  validate(...args) {
    return this.command("validate", ...args);
  }

  /** Runs a `flotilla` command that changes machines. */
  async change(...args) {
    const output = await this.command(...args);
    await this.readOutputs();
    return output;
  }

  async nodes() {
    return Object.fromEntries((await this.api.list("/api/v1/nodes")).map((node) => [node.metadata.name, node]));
  }

  /** The state's resources, with their secrets in the clear only when asked. */
  async resources(...args) {
    return JSON.parse(await this.stack.run("pulumi", "stack", "export", "--stack", this.stack.name, ...args)).deployment
      .resources;
  }

  async pki() {
    const resources = await this.resources("--show-secrets");
    return JSON.parse(resources.find(({ type }) => type.endsWith(":Pki")).outputs.secretOut.plaintext);
  }

  /** Writes one object, on a connection of its own. */
  write(name, seconds = 10) {
    const { url, tls } = this.api;
    const request = { tls, agent: false, method: "POST", body: { metadata: { name } }, seconds };
    return https(`${url}/api/v1/namespaces/default/configmaps`, request);
  }

  async holderOfAddress(address = new URL(this.endpoint).hostname) {
    const found = await Promise.all(
      this.balancers.map(({ name }) => atConsole(name, `ip -o address show to ${address}`)),
    );
    const holders = this.balancers.filter((_, index) => found[index]);
    assert.equal(holders.length, 1);
    return holders[0];
  }

  async busybox() {
    return imageOf(
      (await this.resources()).find(({ type }) => type.endsWith(":Release")).outputs.out.release,
      "busybox",
    );
  }

  /** Starts a pod that sleeps, and returns a function that runs a script in it. */
  async pod(name, node) {
    const container = { name, image: await this.busybox(), command: ["sleep", "9999"] };
    const defaults = { nodeName: node, tolerations: [{ operator: "Exists" }], terminationGracePeriodSeconds: 0 };
    const pod = { metadata: { name, labels: { app: name } }, spec: { ...defaults, containers: [container] } };
    await this.api.post("/api/v1/namespaces/default/pods", pod);
    await this.kubectl("wait", "--for=condition=Ready", "--timeout=90s", `pod/${name}`);
    return (script) => this.kubectl("exec", name, "--", "sh", "-c", script);
  }
}

const services =
  "etcd kube-apiserver kube-controller-manager kube-scheduler containerd kubelet kube-proxy flannel haproxy keepalived";

/** Which start of each service is running on each machine. A restart changes it, and a reload does not. */
async function invocations(machines) {
  const script = `for unit in ${services}; do echo "$unit $(systemctl show --value --property InvocationID $unit)"; done`;
  const lines = await Promise.all(machines.map(({ name }) => atConsole(name, script)));
  const entries = machines.flatMap(({ name }, index) =>
    lines[index].split("\n").map((line) => `${name}/${line}`.split(" ")),
  );
  return Object.fromEntries(entries.filter(([, id]) => id));
}

const etcdCurl =
  "cd /etc/kubernetes/etcd; curl -sSf --cacert etcd-ca.crt --cert member.crt --key member.key https://127.0.0.1:2379";

async function etcdLeader(masters) {
  const answers = await Promise.all(
    masters.map(({ name }) => atConsole(name, `${etcdCurl}/v3/maintenance/status -d {}`)),
  );
  return masters[answers.map(JSON.parse).findIndex(({ header, leader }) => header.member_id === leader)];
}

async function etcdMembers({ name }) {
  const { members } = JSON.parse(await atConsole(name, `${etcdCurl}/v3/cluster/member/list -d {}`));
  return members.map((member) => member.name).sort();
}

/** How often each machine has been logged in to. */
const logins = (machines) =>
  Promise.all(machines.map(({ name }) => atConsole(name, "journalctl --unit ssh --output cat | grep -c Accepted")));

/** Without those that Kubernetes itself sets, and lifts a moment after a Node is ready. */
const taintsOf = ({ spec }) => (spec.taints ?? []).filter(({ key }) => !key.startsWith("node.kubernetes.io/"));

const eventually = (seconds, attempt) => until("it did not come true", seconds, attempt);

module.exports = { TestCluster, etcdLeader, etcdMembers, eventually, invocations, logins, names, taintsOf };
