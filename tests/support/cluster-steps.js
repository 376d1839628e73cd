// What each step does to the model, after providers/dynamic/pool. A run can be killed at every `yield`. One that yields
// a function waits until it is true, and fails if nothing else can happen meanwhile.
const assert = require("node:assert/strict");
const { breaks, isMajority, votersOf } = require("./cluster-model");

const leaverServices = ["keepalived", "haproxy", "kubelet", "kube-controller-manager", "kube-apiserver"];

/** Checks that a service that works is interrupted only for a reason, and never for a setting known to break it. */
function checkInterruption({ cluster, unregistered, silent }, machine, name) {
  const wanted = cluster.filesFor(machine);
  const { record } = machine.services[name] ?? {};
  if (record === undefined || !cluster.isActive(machine, name)) return;
  if (machine.role === "master" && !cluster.votes(machine) && ["etcd", "kube-apiserver"].includes(name)) return;
  if (silent.includes(machine) && name === "etcd") return;
  if (unregistered.includes(machine) && ["kubelet", "flannel"].includes(name)) return;
  if (name === "kube-apiserver" && machine.services.etcd.record !== wanted.etcd) return;
  assert.notEqual(record, wanted[name], `${name} was restarted on ${machine.name} for nothing`);

  const isNode = !unregistered.includes(machine) && cluster.runs(machine, "kubelet");
  if (name === "containerd" && !(isNode && machine.services.kubelet.record)) return;
  // A joiner whose etcd would not start is no master yet.
  const others = cluster.staying().filter((other) => name !== "etcd" || cluster.votes(other));
  const victim = others.find(({ services }) => services[name]?.process?.files === wanted[name]);
  assert.ok(
    !breaks(wanted[name]) || !victim,
    `a setting that broke ${name} on ${victim?.name} reached ${machine.name}`,
  );
  if (name === "kubelet" && wanted.kubelet.startsWith("v") && cluster.staying("master").length > 1) {
    assert.equal(cluster.nodes.get(machine.name).settled, false, `${machine.name} was upgraded with its pods on it`);
  }
}

function* stop(machine, services) {
  for (const name of services.filter((each) => machine.services[each]?.process)) {
    machine.services[name].process = undefined;
    yield;
  }
}

function* configure(run, machine, changes, { etcd, member } = {}) {
  const { cluster } = run;
  const wanted = cluster.filesFor(machine);
  const having = (...actions) => changes.filter(({ action }) => actions.includes(action)).map(({ service }) => service);
  for (const name of having("remove").toReversed()) {
    delete machine.services[name];
    yield;
  }
  const names = having("install", "repair", "restart");
  if (names.length === 0) return;
  assert.ok(run.downloaded.has(machine), `${machine.name} has not downloaded the release`);
  for (const name of names) checkInterruption(run, machine, name);
  for (const name of names) {
    machine.services[name] = { ...machine.services[name], files: wanted[name], record: undefined };
  }
  yield;
  const restarting = names.filter((name) => !["haproxy", "keepalived"].includes(name));
  if (run.etcd && names.includes("etcd") && cluster.serves(machine))
    assert.fail(`etcd stopped under ${machine.name}'s API server`);
  yield* stop(machine, restarting.toReversed());
  if (names.includes("etcd")) {
    assert.ok(Boolean(machine.data) !== Boolean(member), `etcd started on ${machine.name} with the wrong data`);
    if (member && !breaks(wanted.etcd)) {
      machine.data = { etcd, member, writes: 0 };
      Object.assign(member, { name: machine.name, machine });
    }
  }
  for (const name of names) machine.services[name].process = { files: wanted[name] };
  for (const name of names) {
    yield () => cluster.isActive(machine, name) && (name !== "kube-apiserver" || cluster.serves(machine));
    Object.assign(machine.services[name], { record: wanted[name], enabled: true });
  }
}

const startEtcd = (run, machine, as) => configure(run, machine, [{ service: "etcd", action: "install" }], as);

const steps = {
  *download(run, machine) {
    run.downloaded.add(machine);
    yield;
  },

  configure: (run, machine, { changes }) => configure(run, machine, changes),

  *stop(run, machine, { services }) {
    for (const name of services) checkInterruption(run, machine, name);
    yield* stop(machine, services);
  },

  *resetEtcd({ cluster }, machine) {
    assert.ok(!cluster.etcd || !votersOf(cluster.etcd).includes(machine.data?.member), "a voter's data was set aside");
    yield* stop(machine, ["kube-apiserver", "etcd"]);
    machine.data = undefined;
    yield;
  },

  *foundEtcd(run, machine) {
    const { cluster } = run;
    assert.ok(!cluster.last && (!cluster.etcd || cluster.etcd === run.founding), "etcd was founded twice");
    const founder = ({ name, address }) => ({ id: `${++cluster.serial}`, name, address, learner: false });
    const etcd = run.founding ?? { members: cluster.staying("master").map(founder) };
    run.founding = etcd;
    yield* startEtcd(run, machine, { etcd, member: etcd.members.find(({ name }) => name === machine.name) });
  },

  *joinEtcd(run, machine) {
    const { cluster, etcd } = run;
    assert.ok(!etcd.members.some(({ address }) => address === machine.address), "a member has the joiner's address");
    // etcd takes one learner, and only while it is in touch with every voter.
    yield () => etcd.members.every((member) => !member.learner && cluster.isUp(member));
    const member = { id: `${++cluster.serial}`, name: "", address: machine.address, learner: true };
    etcd.members.push(member);
    yield;
    yield* startEtcd(run, machine, { etcd, member });
    yield () => cluster.inQuorum(machine);
    member.learner = false;
    yield;
  },

  *leaveEtcd({ cluster, etcd }, _, { member: { id } }) {
    yield () => cluster.hasQuorum(etcd);
    const leaver = etcd.members.find((member) => member.id === id);
    const machine = cluster.diskOf(leaver);
    assert.ok(!machine || !cluster.serves(machine), `${leaver.name} left etcd while its API server was ready`);
    etcd.members = etcd.members.filter((member) => member !== leaver);
    // A removed member exits, and does so again whenever it is started.
    if (machine) machine.services.etcd.process = undefined;
    const holders = votersOf(etcd).filter(cluster.diskOf);
    assert.ok(isMajority(holders, votersOf(etcd)), "most voters have no data");
    yield;
  },

  *mark({ cluster }, machine) {
    yield;
    cluster.etcd ??= machine.data.etcd;
    assert.equal(machine.data.etcd, cluster.etcd, "two etcds were marked");
    machine.marked = true;
  },

  *awaitMasters({ cluster }, machine) {
    yield () => cluster.staying("master").every((master) => master === machine || cluster.serves(master));
  },

  *applyManifests({ cluster }) {
    yield cluster.apiAnswers;
    cluster.manifestsCurrent = true;
  },

  *settleNode({ cluster }, { name }) {
    yield () => cluster.apiAnswers() && cluster.nodes.has(name) && cluster.machines.some(cluster.controls);
    cluster.nodes.get(name).settled = true;
  },

  *awaitNode({ cluster }, machine) {
    const works = () => ["containerd", "kubelet", "flannel"].every((service) => cluster.runs(machine, service));
    yield () => cluster.apiAnswers() && cluster.isRegistered(machine) && works();
  },

  *checkVolumes({ cluster }) {
    yield cluster.apiAnswers;
  },

  *drain({ cluster }, _, { machine: name }) {
    yield cluster.apiAnswers;
    if (cluster.nodes.has(name)) cluster.nodes.get(name).settled = false;
  },

  *retire(run, machine, { machine: name, services = leaverServices }) {
    run.retiring.delete(name);
    if (machine && !run.cluster.isWanted(machine)) yield* stop(machine, services);
  },

  *deleteNode({ cluster }, _, { machine: name }) {
    yield cluster.apiAnswers;
    cluster.nodes.delete(name);
  },
};

module.exports = { steps };
