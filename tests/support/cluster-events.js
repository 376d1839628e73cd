// What users and accidents do to the model between runs. An event that would put quorum beyond reach is skipped.
const { breaks, isMajority, votersOf } = require("./cluster-model");

const nth = (items, index) => items[index % items.length];

/** A `create` that finds neither a quorum nor a marker cannot know that etcd was founded, and starts over. */
const knowsOfEtcd = (cluster, names) => cluster.last || names.some((name) => cluster.named(name).marked);

/** Whether a quorum runs, or can be started, if the pool is given only these machines. */
function canRegainQuorum(cluster, names) {
  if (!cluster.etcd || cluster.hasQuorum(cluster.etcd)) return true;
  return canRestart(cluster, names);
}

function canRestart(cluster, names) {
  const voters = votersOf(cluster.etcd);
  const canRun = (member) => {
    const machine = cluster.diskOf(member);
    return cluster.isUp(member) || (machine?.on === true && names.includes(machine.name));
  };
  return knowsOfEtcd(cluster, names) && isMajority(voters.filter(canRun), voters);
}

function canLose(cluster, machine) {
  if (!cluster.etcd) return false;
  const voters = votersOf(cluster.etcd);
  const left = voters.filter((member) => cluster.isUp(member) && member !== machine.data?.member);
  return isMajority(left, voters);
}

function want(cluster, changes) {
  const before = cluster.wanted.machines;
  cluster.wanted = { ...cluster.wanted, ...changes };
  for (const name of before) cluster.former.add(name);
  for (const name of cluster.wanted.machines) cluster.former.delete(name);
  if (cluster.staying("master").length < 3) cluster.promisesUptime = false;
}

const newMachine = (cluster, role, address) => cluster.make(role, `${role}-${cluster.serial}`, address).name;

function replace(cluster, machines) {
  const names = machines.map(({ name }) => name);
  const kept = cluster.wanted.machines.filter((name) => !names.includes(name));
  if (!canRegainQuorum(cluster, kept)) return;
  const successor = (name) => (names.includes(name) ? newMachine(cluster, cluster.named(name).role) : name);
  want(cluster, { machines: cluster.wanted.machines.map(successor) });
}

function destroy(cluster, machine) {
  machine.data = undefined;
  cluster.machines = cluster.machines.filter((other) => other !== machine);
  cluster.promisesUptime = false;
}

const events = {
  scale(cluster, { role, count }) {
    const kept = cluster.wanted.machines.filter((name) => cluster.staying(role).indexOf(cluster.named(name)) < count);
    if (!canRegainQuorum(cluster, kept)) return;
    const missing = Math.max(0, count - cluster.staying(role).length);
    want(cluster, { machines: [...kept, ...Array.from({ length: missing }, () => newMachine(cluster, role))] });
  },

  replace: (cluster, { slot }) => replace(cluster, [nth(cluster.staying(), slot)]),

  roll: (cluster) => replace(cluster, cluster.staying()),

  revert(cluster) {
    const { last } = cluster;
    if (last?.machines.every(cluster.named) && canRegainQuorum(cluster, last.machines)) want(cluster, last);
  },

  /** A kubelet's files that start with "v" name a new program. */
  set(cluster, { service, upgrade, breaking }) {
    const files = `${upgrade ? "v" : ""}${++cluster.serial}${breaking ? "!" : ""}`;
    want(cluster, { settings: { ...cluster.wanted.settings, [service]: files } });
  },

  correctSettings(cluster) {
    for (const [service, files] of Object.entries(cluster.wanted.settings)) {
      if (breaks(files)) events.set(cluster, { service });
    }
  },

  crash(cluster, { slot, service }) {
    const master = nth(cluster.staying("master"), slot);
    if (!master.services[service] || !canLose(cluster, master)) return;
    master.services[service].process = undefined;
    cluster.promisesUptime = false;
  },

  /** etcd stops on every master that stays. Their disks are whole. */
  outage(cluster) {
    if (!cluster.etcd || !canRestart(cluster, cluster.wanted.machines)) return;
    for (const { services } of cluster.staying("master")) if (services.etcd) services.etcd.process = undefined;
    cluster.promisesUptime = false;
  },

  /** Leaving masters too. */
  powerOff(cluster, { slot, replaced }) {
    const masters = cluster.machines.filter(({ role }) => role === "master");
    const master = nth(masters, slot);
    if (!canLose(cluster, master)) return;
    master.on = cluster.promisesUptime = false;
    for (const service of Object.values(master.services)) service.process = undefined;
    if (replaced) replace(cluster, [master]);
  },

  powerOn(cluster) {
    for (const machine of cluster.machines.filter(({ on }) => !on)) {
      machine.on = true;
      for (const service of Object.values(machine.services)) {
        if (service.enabled) service.process = { files: service.files };
      }
    }
  },

  /** The machine is deleted behind the pool's back, and made again with an empty disk. */
  wipe(cluster, { slot, sameName, sameAddress }) {
    const master = nth(cluster.staying("master"), slot);
    if (!canLose(cluster, master)) return;
    const address = sameAddress ? master.address : cluster.freeAddress();
    destroy(cluster, master);
    const name = sameName ? cluster.make("master", master.name, address).name : newMachine(cluster, "master", address);
    want(cluster, { machines: cluster.wanted.machines.map((each) => (each === master.name ? name : each)) });
  },
};

function happen(cluster, event) {
  events[event.kind](cluster, event);
  cluster.tick();
}

module.exports = { happen };
