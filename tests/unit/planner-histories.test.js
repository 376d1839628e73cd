// FLOTILLA_SEED and FLOTILLA_HISTORIES choose other histories, and more of them.
const assert = require("node:assert/strict");
const fc = require("fast-check");
const { describeStep } = require("../../dist/model/plan/steps");
const { happen } = require("../support/cluster-events");
const { breaks, Cluster, masterServices } = require("../support/cluster-model");
const { up } = require("../support/cluster-runs");

const seed = Number(process.env.FLOTILLA_SEED ?? 1);
const numRuns = Number(process.env.FLOTILLA_HISTORIES ?? 700);

const event = (kind, fields) => fc.record({ kind: fc.constant(kind), ...fields }, { noNullPrototype: true });
const slot = fc.nat(6);
const service = fc.constantFrom(...masterServices);
const scaleMasters = event("scale", { role: fc.constant("master"), count: fc.constantFrom(3, 1, 5) });
const scaleBalancers = event("scale", { role: fc.constant("balancer"), count: fc.nat(2) });
const plannedChanges = [
  scaleMasters,
  scaleBalancers,
  event("replace", { slot }),
  event("roll"),
  event("revert"),
  event("set", { service, upgrade: fc.boolean() }),
];
const mistakes = [event("set", { service, breaking: fc.constant(true) }), event("correctSettings")];
const accidents = [
  event("powerOff", { slot, replaced: fc.boolean() }),
  event("powerOn"),
  event("outage"),
  event("crash", { slot, service }),
  event("wipe", { slot, sameName: fc.boolean(), sameAddress: fc.boolean() }),
];

/** Sub-steps until the run is killed. A small change takes about 20, and a roll of five masters about 300. */
const life = fc.noBias(fc.oneof(fc.constant(Infinity), fc.nat(15), fc.nat(60), fc.nat(200)));

function histories(events) {
  const turn = fc.record({ events: fc.array(fc.oneof(...events), { maxLength: 3 }), life });
  return fc.record({
    first: fc.record({ events: fc.tuple(scaleMasters, scaleBalancers), life: fc.oneof(fc.constant(Infinity), life) }),
    turns: fc.array(turn, { maxLength: 6 }),
    races: fc.noShrink(fc.integer({ min: 1, max: 2 ** 30 })),
  });
}

/** Without quorum nobody can say who is a member, so a removed one is started too, and fails the run that starts it. */
const startsRemovedMember = (cluster) =>
  cluster.etcd &&
  !cluster.hasQuorum(cluster.etcd) &&
  cluster.staying("master").some((master) => master.data && !cluster.isMember(master));

function play({ first, turns, races }, log) {
  const cluster = new Cluster((count) => (races = (races * 48271) % 2147483647) % count);
  const takeTurn = ({ events, life }) => {
    for (const each of events) {
      log(each);
      happen(cluster, each);
    }
    const mayFail = Object.values(cluster.wanted.settings).some(breaks) || startsRemovedMember(cluster);
    const outcome = up(cluster, { life, log });
    log({ outcome });
    assert.ok(outcome !== "failed" || mayFail, "a run failed with nothing wrong");
    return outcome;
  };
  [first, ...turns].forEach(takeTurn);
  const last = { events: [{ kind: "correctSettings" }, { kind: "powerOn" }], life: Infinity };
  if (takeTurn(last) !== "succeeded") assert.equal(takeTurn(last), "succeeded");
}

function holdsThrough(events) {
  const story = (history) => {
    const lines = [];
    const log = (entry) => lines.push(entry);
    try {
      play(history, log);
    } catch (error) {
      const tell = (entry) => (entry.machine ? `  ${entry.machine}: ${describeStep(entry)}` : JSON.stringify(entry));
      throw new Error([...lines.map(tell), error.message].join("\n"), { cause: error });
    }
  };
  fc.assert(fc.property(histories(events), story), { seed, numRuns });
}

describe("a pool of masters, killed at any moment", function () {
  this.timeout(numRuns * 30);
  this.slow(numRuns * 10);

  it("keeps its quorum, its data and its API through any planned changes, and converges", () => {
    holdsThrough(plannedChanges);
  });

  it("keeps a breaking setting from a second working master, and converges once it is corrected", () => {
    holdsThrough([...plannedChanges, ...mistakes, ...mistakes]);
  });

  it("keeps its quorum and its data when masters crash, lose power or lose their disks, and converges", () => {
    holdsThrough([...plannedChanges, ...mistakes, ...accidents]);
  });
});
