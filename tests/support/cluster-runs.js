// `pulumi up` on the model: observe, plan and apply as providers/dynamic/pool does, with the invariants checked throughout.
const assert = require("node:assert/strict");
const { planMasters } = require("../../dist/model/plan/masters");
const { votersOf } = require("./cluster-model");
const { steps } = require("./cluster-steps");

const mostRounds = 8;

function changesOf(cluster, machine) {
  const wanted = cluster.filesFor(machine);
  const actionOf = (service) => {
    const found = machine.services[service];
    if (!(service in wanted)) return "remove";
    if (!found) return "install";
    if (found.record === undefined || !cluster.isActive(machine, service)) return "repair";
    return found.record === wanted[service] ? undefined : "restart";
  };
  return Object.keys({ ...wanted, ...machine.services }).flatMap((service) => {
    const action = actionOf(service);
    const upgrade = action === "restart" && wanted[service].startsWith("v");
    return action ? { service, action, reason: "", upgrade } : [];
  });
}

function observe(run) {
  const { cluster } = run;
  const answers = (machine) => cluster.votes(machine) && cluster.inQuorum(machine);
  run.etcd = (cluster.staying().find(answers) ?? cluster.machines.find(answers))?.data.etcd;
  run.unregistered = cluster.staying("master").filter((master) => !cluster.isRegistered(master));
  run.silent = cluster.staying("master").filter((master) => !cluster.isActive(master, "etcd"));
  run.founding = undefined;
  const nodeOf = ([name, { settled }]) => {
    const machine = cluster.staying().find((each) => each.name === name);
    return { name, settled: settled || !machine, stale: run.unregistered.includes(machine) };
  };
  const memberOf = (member) => {
    const { id, name, address, learner } = member;
    return { id, name, address, learner, healthy: cluster.isUp(member) && !learner };
  };
  return {
    creating: !cluster.last,
    machines: cluster.staying().map((machine) => {
      const { name, role, address, marked, data } = machine;
      return { name, role, address, marked, hasEtcdData: data !== undefined, changes: changesOf(cluster, machine) };
    }),
    members: run.etcd?.members.map(memberOf) ?? [],
    api: cluster.apiAnswers()
      ? { nodes: [...cluster.nodes].map(nodeOf), manifestsCurrent: cluster.manifestsCurrent }
      : undefined,
    retiring: [...run.retiring],
    flannel: true,
  };
}

function* perform(run, lane) {
  for (const step of lane) {
    run.log(step);
    yield* steps[step.kind](run, run.cluster.named(step.machine), step);
  }
}

/** Runs a stage's lanes side by side, a sub-step at a time. Returns why it stopped short, if it did. */
function runStage(run, stage) {
  const { cluster } = run;
  const changesMembers = (lane) => lane.some(({ kind }) => kind === "joinEtcd" || kind === "leaveEtcd");
  assert.ok(stage.length === 1 || !stage.some(changesMembers), "etcd's membership changed beside something else");
  const lanes = new Set(stage.map((lane) => ({ progress: perform(run, lane) })));
  while (lanes.size > 0) {
    const ready = [...lanes].filter(({ awaited }) => !awaited || awaited());
    if (ready.length === 0) return "failed";
    if (run.life-- === 0) return "killed";
    const lane = ready[cluster.pick(ready.length)];
    const { etcd } = cluster;
    // While a lost quorum is being regained, it may come and go as members start.
    const hadQuorum = run.etcd && etcd && cluster.hasQuorum(etcd);
    const { done, value } = lane.progress.next();
    lane.awaited = value;
    if (done) lanes.delete(lane);
    // A lone master cannot restart without losing it.
    if (hadQuorum && !cluster.hasQuorum(etcd)) assert.equal(votersOf(etcd).length, 1, "quorum was lost");
    cluster.tick();
    cluster.checkUptime();
  }
}

/** One run, killed after `life` sub-steps. Returns "succeeded", "failed", "killed" or "refused". */
function up(cluster, { life = Infinity, log = () => {} } = {}) {
  if (cluster.staying().some(({ on }) => !on)) return "refused";
  const run = { cluster, life, log, retiring: new Set(cluster.former), downloaded: new Set() };
  for (let round = 0; ; round++) {
    const plan = planMasters(observe(run));
    if (plan.length === 0) break;
    assert.ok(round < mostRounds, "the pool does not settle");
    for (const stage of plan) {
      const outcome = runStage(run, stage);
      if (outcome) return outcome;
    }
  }
  if (run.life === 0) return "killed";
  cluster.deleteLeavers();
  cluster.checkConverged();
  assert.deepEqual(planMasters(observe(run)), [], "a converged pool has steps to take");
  return "succeeded";
}

module.exports = { up };
