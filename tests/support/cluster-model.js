// A pool of masters and balancers in memory: machines, their services, etcd, HAProxy and Nodes. It knows nothing of the
// planner. `cluster-runs.js` runs plans against it, and `cluster-events.js` changes what is wanted and breaks things.
const assert = require("node:assert/strict");

const masterServices = ["etcd", "kube-apiserver", "kube-controller-manager", "containerd", "kubelet", "flannel"];

/** A service's files are one string. A service cannot run with files that end in this. */
const breaks = (files) => files[files.length - 1] === "!";
const isMajority = (part, whole) => part.length > whole.length / 2;
const votersOf = (etcd) => etcd.members.filter(({ learner }) => !learner);

class Cluster {
  /** Every machine that exists, leaving ones too. */
  machines = [];
  /** The machines and settings that the pool is given. */
  wanted = { machines: [], settings: Object.fromEntries(masterServices.map((service) => [service, "0"])) };
  /** What was wanted at the last run that succeeded. */
  last;
  /** The names of the machines that have left since then. */
  former = new Set();
  /** The etcd that a master has been marked for. */
  etcd;
  acknowledged = 0;
  nodes = new Map();
  manifestsCurrent = false;
  /** The machine that holds the cluster's address. */
  holder;
  /** Whether there have been 3 or more masters and no accident since the last run that succeeded. */
  promisesUptime = false;
  serial = 0;

  /** `pick(n)` settles every race, with a number below n. */
  constructor(pick) {
    this.pick = pick;
  }

  make(role, name, address = this.freeAddress()) {
    const machine = { role, name, address, id: ++this.serial, on: true, marked: false, services: {} };
    this.machines.push(machine);
    return machine;
  }

  /** The lowest, so that addresses are used again as soon as they can be. */
  freeAddress() {
    for (let host = 1; ; host++)
      if (!this.machines.some(({ address }) => address === `10.0.0.${host}`)) return `10.0.0.${host}`;
  }

  named = (name) => this.machines.find((machine) => machine.name === name);
  isWanted = (machine) => this.wanted.machines.includes(machine.name);
  staying = (role) => this.wanted.machines.map(this.named).filter((machine) => !role || machine.role === role);

  /** Each service that the machine should run, with its files. */
  filesFor(machine) {
    const balancers = this.staying("balancer").length > 0 ? this.staying("balancer") : this.staying("master");
    const addresses = (machines) => machines.map(({ address }) => address).join(" ");
    return {
      ...(balancers.includes(machine) && {
        haproxy: addresses(this.staying("master")),
        keepalived: addresses(balancers),
      }),
      ...(machine.role === "master" && this.wanted.settings),
    };
  }

  runs(machine, service) {
    const process = machine.services[service]?.process;
    return process !== undefined && !breaks(process.files);
  }

  /** As systemd sees it: etcd and the API server are active only once they have been ready. */
  isActive(machine, service) {
    if (!this.runs(machine, service)) return false;
    return !["etcd", "kube-apiserver"].includes(service) || machine.services[service].process.wasReady === true;
  }

  /** The machine whose disk holds this member's data. */
  diskOf = (member) => (member.machine?.data?.member === member ? member.machine : undefined);

  isUp = (member) => {
    const machine = this.diskOf(member);
    return machine !== undefined && this.runs(machine, "etcd");
  };

  hasQuorum = (etcd) => isMajority(votersOf(etcd).filter(this.isUp), votersOf(etcd));
  isMember = ({ data }) => data !== undefined && data.etcd.members.includes(data.member);
  votes = (machine) => this.isMember(machine) && !machine.data.member.learner;
  inQuorum = (machine) => this.isMember(machine) && this.runs(machine, "etcd") && this.hasQuorum(machine.data.etcd);
  serves = (machine) => this.runs(machine, "kube-apiserver") && this.votes(machine) && this.inQuorum(machine);
  balances = (machine) => this.runs(machine, "keepalived") && this.runs(machine, "haproxy");
  isRegistered = (machine) => this.nodes.get(machine.name)?.machine === machine.id;
  controls = (machine) => this.runs(machine, "kube-controller-manager") && this.serves(machine);

  hasBackEnd = (balancer) => {
    const { process } = balancer.services.haproxy;
    process.backEnds ??= process.files.split(" ");
    return this.machines.some((machine) => process.backEnds.includes(machine.address) && this.serves(machine));
  };

  apiAnswers = () => this.holder !== undefined && this.hasBackEnd(this.holder);

  /** What happens by itself: etcd replicates, a client writes, kubelets register and the address moves. */
  tick() {
    const withQuorum = [...new Set(this.machines.map(({ data }) => data?.etcd))].filter(
      (etcd) => etcd && this.hasQuorum(etcd),
    );
    const inQuorum = this.machines.filter(
      (machine) => this.isMember(machine) && this.runs(machine, "etcd") && withQuorum.includes(machine.data.etcd),
    );
    const latest = Math.max(0, ...inQuorum.map(({ data }) => data.writes));
    const serving = inQuorum.filter((machine) => this.runs(machine, "kube-apiserver") && !machine.data.member.learner);
    if (serving.length > 0) {
      assert.ok(latest >= this.acknowledged, "an acknowledged write was lost");
      this.acknowledged = latest + 1;
    }
    for (const { data, services } of inQuorum) {
      data.writes = Math.max(latest, serving.length > 0 ? this.acknowledged : 0);
      services.etcd.process.wasReady = true;
    }
    for (const machine of serving) {
      machine.services["kube-apiserver"].process.wasReady = true;
      if (this.runs(machine, "kubelet")) this.register(machine);
    }
    if (!this.machines.includes(this.holder) || !this.balances(this.holder)) {
      const candidates = this.machines.filter(this.balances);
      this.holder = candidates[this.pick(candidates.length)];
    }
  }

  /** A kubelet registers once for each start, and takes over a Node that has its name. */
  register({ name, id, services: { kubelet } }) {
    if (kubelet.process.registered) return;
    kubelet.process.registered = true;
    this.nodes.set(name, { settled: false, ...this.nodes.get(name), machine: id });
  }

  checkUptime() {
    if (!this.promisesUptime) return;
    const balancers = this.machines.filter(this.balances);
    assert.ok(balancers.length > 0, "no machine can hold the cluster's address");
    assert.ok(balancers.every(this.hasBackEnd), "an HAProxy that can hold the address has no ready back-end");
    assert.ok(this.machines.some(this.controls), "no controller manager works");
  }

  /** Pulumi deletes the machines that are no longer wanted only after a run has succeeded. */
  deleteLeavers() {
    for (const machine of this.machines.filter((each) => !this.isWanted(each))) {
      assert.ok(!this.etcd.members.includes(machine.data?.member), `${machine.name} was deleted while it was a member`);
    }
    this.machines = this.machines.filter(this.isWanted);
    this.last = this.wanted;
    this.former.clear();
    this.promisesUptime = this.staying("master").length >= 3;
    this.tick();
  }

  checkConverged() {
    const masters = this.staying("master");
    const names = (items) => items.map(({ name }) => name).sort();
    assert.deepEqual(names(this.etcd.members), names(masters));
    assert.deepEqual([...this.nodes.keys()].sort(), names(masters));
    for (const master of masters) {
      assert.ok(master.marked && this.serves(master), `${master.name} does not serve`);
      assert.ok(this.isRegistered(master) && this.nodes.get(master.name).settled, `${master.name} is no working node`);
    }
    for (const machine of this.machines) {
      const running = Object.entries(machine.services).map(([service, { process }]) => [service, process?.files]);
      assert.deepEqual(Object.fromEntries(running), this.filesFor(machine));
    }
    assert.ok(this.manifestsCurrent && this.apiAnswers());
  }
}

module.exports = { breaks, Cluster, isMajority, masterServices, votersOf };
