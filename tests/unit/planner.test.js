const assert = require("node:assert/strict");
const { planMasters } = require("../../dist/model/plan/masters");
const { planMinions } = require("../../dist/model/plan/minions");

const nodeServices = ["flotilla-host", "containerd", "kubelet", "kube-proxy", "flannel"];
const masterServices = ["etcd", "kube-apiserver", "kube-controller-manager", "kube-scheduler", ...nodeServices];

const changes = (action, ...services) => services.map((service) => ({ service, action, reason: "" }));
const upgrade = [{ service: "kubelet", action: "restart", reason: "", upgrade: true }];
const addressOf = (name) => `10.0.${name.charCodeAt(0)}.${name.slice(1)}`;

function machine(role, name, pending = [], rest = {}) {
  const isMaster = role === "master";
  return { name, role, address: addressOf(name), changes: pending, hasEtcdData: isMaster, marked: isMaster, ...rest };
}

const master = (...args) => machine("master", ...args);
const minion = (...args) => machine("minion", ...args);
const balancer = (name, pending = changes("restart", "haproxy")) => machine("balancer", name, pending);
const newMaster = (name, rest) =>
  master(name, changes("install", ...masterServices), { hasEtcdData: false, marked: false, ...rest });
const member = (name, rest) => ({ id: name, name, address: addressOf(name), learner: false, healthy: true, ...rest });
const node = (name, rest) => ({ name, settled: true, stale: false, ...rest });

/** A pool whose members and Nodes, all of them well, are the ones named. */
function pool(machines, names, rest) {
  const api = { nodes: names.map((name) => node(name)), manifestsCurrent: true };
  const members = names.map((name) => member(name));
  return { creating: false, machines, members, api, retiring: [], flannel: true, ...rest };
}

function tell({ machine, kind, changes, services }) {
  const what = changes?.map(({ service }) => service) ?? services ?? [];
  return [machine, ...(changes ? [] : [kind]), ...what].join(" ");
}

/** The steps that match, in order. */
const stepsOf = (plan, pattern = /^(?!.*download)/) =>
  plan
    .flat(2)
    .map(tell)
    .filter((step) => pattern.test(step));
const masterSteps = (state, pattern) => stepsOf(planMasters(state), pattern);
const three = ["m1", "m2", "m3"];

describe("planning masters", () => {
  it("founds etcd on all masters together, and marks each before its API server starts", () => {
    const plan = planMasters(
      pool(
        three.map((name) => newMaster(name)),
        [],
        { creating: true, api: undefined },
      ),
    );
    assert.deepEqual(
      plan.at(-1).map((lane) => stepsOf([[lane]], /Etcd|mark|apiserver/)),
      three.map((name) => [`${name} foundEtcd`, `${name} mark`, `${name} containerd kube-apiserver`]),
    );
    assert.deepEqual(stepsOf(plan, /applyManifests/), ["m1 applyManifests"]);
  });

  it("resumes a killed create without founding again once etcd has had a quorum", () => {
    const unmarked = master("m1", [], { marked: false });
    assert.deepEqual(masterSteps(pool([unmarked], ["m1"], { creating: true })), ["m1 mark"]);
    const stopped = master("m1", changes("repair", "etcd"));
    assert.deepEqual(masterSteps(pool([stopped], [], { creating: true })), ["m1 etcd"]);
  });

  it("refuses an update that finds no data", () => {
    assert.throws(() => planMasters(pool([newMaster("m1")], [], { api: undefined })), /No master holds etcd's data/);
  });

  it("plans nothing when there is nothing to do", () => {
    assert.deepEqual(planMasters(pool([...three.map((name) => master(name)), balancer("b1", [])], three)), []);
  });

  it("grows from 1 to 3 one member at a time, and restarts nothing on the first", () => {
    const plan = planMasters(pool([master("m1"), newMaster("m2"), newMaster("m3"), balancer("b1")], ["m1"]));
    assert.deepEqual(stepsOf(plan, /^m1|joinEtcd|apiserver|haproxy/), [
      ...["m2 joinEtcd", "m2 kube-apiserver", "m3 joinEtcd", "m3 kube-apiserver"],
      "b1 haproxy",
    ]);
    assert.ok(plan.every((stage) => stage.length === 1 || stepsOf([stage], /joinEtcd/).length === 0));
  });

  it("shrinks from 3 to 1 after HAProxy has let go, draining each leaver", () => {
    assert.deepEqual(masterSteps(pool([master("m1"), balancer("b1")], three)), [
      ...["m2 checkVolumes", "m3 checkVolumes", "b1 haproxy"],
      ...["m2", "m3"].flatMap((name) =>
        ["awaitMasters", "drain", "retire", "leaveEtcd"].map((kind) => `${name} ${kind}`),
      ),
      ...["m2 deleteNode", "m3 deleteNode"],
    ]);
  });

  it("rolls every master, and stops no old one before all the new ones work and hold the address", () => {
    const machines = [...["m4", "m5", "m6"].map((name) => newMaster(name)), balancer("b1")];
    assert.deepEqual(masterSteps(pool(machines, three, { retiring: three }), /(join|leave)Etcd|awaitNode|haproxy/), [
      ...["m4 joinEtcd", "m5 joinEtcd", "m6 joinEtcd", "b1 haproxy"],
      ...three.map((name) => `${name} retire keepalived haproxy`),
      ...["m4 awaitNode", "m5 awaitNode", "m6 awaitNode"],
      ...three.map((name) => `${name} leaveEtcd`),
    ]);
  });

  it("keeps the old master of a resumed roll until the new one's controllers work", () => {
    const state = pool([master("m2", changes("repair", "kube-scheduler"))], ["m1", "m2"]);
    assert.deepEqual(masterSteps(state, /scheduler|retire/), ["m2 kube-scheduler", "m1 retire"]);
  });

  it("starts new balancers before the masters let go of the address", () => {
    const both = ["haproxy", "keepalived"];
    const machines = [master("m1", changes("remove", ...both)), balancer("b1", changes("install", ...both))];
    assert.deepEqual(masterSteps(pool(machines, ["m1"])), ["b1 haproxy keepalived", "m1 haproxy keepalived"]);
  });

  it("takes the address from a leaver when the API does not answer", () => {
    const state = pool([master("m1"), balancer("b2", [])], ["m1"], { api: undefined, retiring: ["b1"] });
    assert.deepEqual(masterSteps(state), ["b1 retire keepalived haproxy"]);
  });

  const silent = member("m1", { healthy: false });
  const replacements = {
    "replaces a dead first master without reaching it": [silent, newMaster("m4")],
    "takes back a master made again with the same name and an empty disk": [silent, newMaster("m1")],
    "does not take a new master for the member whose address it has": [
      silent,
      newMaster("m4", { address: addressOf("m1") }),
    ],
    "takes back a master whose data was deleted under a running etcd": [member("m1"), newMaster("m1")],
    "removes a learner that never started, and goes on": [
      member("m1", { name: "", learner: true, healthy: false }),
      newMaster("m1"),
    ],
  };
  for (const [behaviour, [old, fresh]] of Object.entries(replacements)) {
    it(behaviour, () => {
      const state = pool([fresh, master("m2"), master("m3")], ["m2", "m3"]);
      const removal = planMasters({ ...state, members: [old, ...state.members] });
      assert.deepEqual(removal, [[[{ kind: "leaveEtcd", machine: old.name || old.address, member: old }]]]);
      assert.deepEqual(masterSteps(state, /Etcd/), [`${fresh.name} resetEtcd`, `${fresh.name} joinEtcd`]);
    });
  }

  it("stops an API server before its etcd restarts, once the others are ready", () => {
    const state = pool([master("m1", changes("restart", "etcd")), master("m2"), master("m3")], three);
    assert.deepEqual(masterSteps(state), ["m1 awaitMasters", "m1 stop kube-apiserver", "m1 etcd", "m1 kube-apiserver"]);
  });

  it("tries a setting on the master it broke before any other, even one that is broken in another way", () => {
    const restart = changes("restart", "kube-scheduler");
    const machines = [
      master("m1", restart),
      master("m2", [...restart, ...changes("repair", "kube-proxy")]),
      master("m3", changes("repair", "kube-scheduler")),
    ];
    const order = masterSteps(pool(machines, three), /scheduler/);
    assert.deepEqual(order, ["m3 kube-scheduler", "m1 kube-scheduler", "m2 kube-scheduler"]);
  });

  it("corrects the etcd setting that broke an API server", () => {
    const broken = master("m3", [...changes("restart", "etcd"), ...changes("repair", "kube-apiserver")]);
    const state = pool([master("m1"), master("m2"), broken], three);
    assert.deepEqual(masterSteps(state), ["m3 stop kube-apiserver", "m3 etcd", "m3 kube-apiserver"]);
  });

  it("restarts no etcd while there are two voters", () => {
    const unfinished = master("m1", changes("repair", "etcd", "kube-apiserver"));
    assert.deepEqual(masterSteps(pool([unfinished, master("m2"), newMaster("m3")], ["m1", "m2"])), [
      "m1 kube-apiserver",
    ]);
  });

  it("removes a service that this version no longer has", () => {
    assert.deepEqual(masterSteps(pool([master("m1", changes("remove", "retired"))], ["m1"])), ["m1 retired"]);
  });
});

describe("planning minions", () => {
  const four = ["n1", "n2", "n3", "n4"];
  const plan = (machines, names, rest) =>
    planMinions({
      machines,
      nodes: names.map((name) => node(name)),
      unreachable: [],
      flannel: true,
      maxUnavailable: 2,
      ...rest,
    });
  /** The machines that each stage works on, for the stages that have a matching step. */
  const batches = (stages, pattern) =>
    stages.filter((stage) => stepsOf([stage], pattern).length > 0).map((stage) => stage.map(([step]) => step.machine));

  it("plans nothing when there is nothing to do, and leaves an unreachable minion as it is", () => {
    assert.deepEqual(plan([minion("n1")], ["n1", "n2"], { unreachable: ["n2"] }), []);
  });

  it("starts all new minions together", () => {
    const machines = four.map((name) => minion(name, changes("install", ...nodeServices)));
    assert.deepEqual(batches(plan(machines, []), /kubelet/), [four]);
  });

  it("scales in a batch at a time, once no leaver is found to hold a volume", () => {
    const stages = plan([minion("n1")], four);
    assert.deepEqual(stepsOf([stages[0]]), ["n2 checkVolumes", "n3 checkVolumes", "n4 checkVolumes"]);
    assert.deepEqual(batches(stages, /drain/), [["n2", "n3"], ["n4"]]);
    assert.deepEqual(stepsOf([stages.at(-1)]), ["n4 drain", "n4 deleteNode"]);
  });

  it("upgrades maxUnavailable minions at a time, each drained first and ready after", () => {
    const stages = plan(
      four.map((name) => minion(name, upgrade)),
      four,
    );
    assert.deepEqual(batches(stages, /drain/), [four.slice(0, 2), four.slice(2)]);
    assert.deepEqual(
      stepsOf(stages, /^n1/),
      ["download", "drain", "kubelet", "settleNode", "awaitNode"].map((step) => `n1 ${step}`),
    );
  });

  it("tries a setting on the minion it broke, with no working one beside it", () => {
    const restart = changes("restart", "kubelet", "kube-proxy");
    const broken = minion("n2", [...changes("repair", "kubelet"), ...changes("restart", "kube-proxy")]);
    assert.deepEqual(batches(plan([minion("n1", restart), broken], ["n1", "n2"]), /kubelet/)[0], ["n2"]);
  });

  it("corrects the runtime setting that broke a kubelet", () => {
    const broken = minion("n1", [...changes("restart", "containerd"), ...changes("repair", "kubelet")]);
    assert.deepEqual(stepsOf(plan([broken], ["n1"])), ["n1 containerd kubelet", "n1 awaitNode"]);
  });

  it("registers a minion made again under its old name afresh", () => {
    const stages = plan([minion("n1")], [], { nodes: [node("n1", { stale: true })] });
    assert.deepEqual(stepsOf(stages), ["n1 deleteNode", "n1 kubelet", "n1 settleNode", "n1 flannel", "n1 awaitNode"]);
  });
});
