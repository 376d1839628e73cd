const assert = require("node:assert/strict");
const { foreignChanges } = require("../../dist/cli/pulumi");
const { judge, nextAttempt } = require("../../dist/model/heal");
const { typeOf } = require("../../dist/providers/dynamic/types");

const now = new Date("2027-01-02T12:00:00Z");
const minutesAgo = (minutes) => new Date(now - minutes * 60_000).toISOString();
const dead = { reachable: false, complaint: { reason: "it is silent", services: ["etcd"] } };

function verdictOn(troubles, ledger = {}, endpointWorks = true) {
  const roles = { m0: "master", m1: "master", m2: "master", b0: "balancer", w0: "minion", w1: "minion" };
  const machines = Object.entries(roles).map(([name, role]) => ({
    name,
    role,
    reachable: true,
    stopped: [],
    ...troubles[name],
  }));
  return judge({ machines, endpointWorks }, { unwell: {}, ...ledger }, 600, now);
}

const unwellFor = (minutes, ...names) => ({
  unwell: Object.fromEntries(names.map((name) => [name, { since: minutesAgo(minutes), restarted: true }])),
});

describe("healing", () => {
  it("restarts a stopped service before anything else, however long it has been stopped", () => {
    const { restart, replace } = verdictOn(
      { w0: { stopped: ["kubelet"] } },
      { unwell: { w0: { since: minutesAgo(60), restarted: false } } },
    );
    assert.deepEqual([restart, replace], [[{ name: "w0", services: ["kubelet"] }], []]);
  });

  it("replaces a machine only once its grace is over", () => {
    assert.deepEqual(verdictOn({ m0: dead }, unwellFor(9, "m0")).replace, []);
    assert.deepEqual(verdictOn({ m0: dead }, unwellFor(10, "m0")).replace, ["m0"]);
  });

  it("forgets a machine that has recovered, or that only it cannot reach", () => {
    assert.deepEqual(verdictOn({ m0: { reachable: false } }, unwellFor(60, "m0", "w0")), {
      unwell: {},
      restart: [],
      replace: [],
      notes: [],
    });
  });

  it("does nothing when most machines look down, and starts their grace again afterwards", () => {
    const { halt, replace, unwell } = verdictOn(
      { m0: dead, b0: dead, w0: dead, w1: dead },
      unwellFor(60, "m0", "b0", "w0", "w1"),
    );
    assert.match(halt, /4 of 6 machines look down/);
    assert.deepEqual([replace, unwell], [[], {}]);
  });

  it("holds a master's replacement, but not a minion's, while a balancer that stays cannot be reached", () => {
    assert.deepEqual(verdictOn({ m0: dead, b0: dead, w0: dead }, unwellFor(60, "m0", "w0")).replace, ["w0"]);
  });

  it("replaces no minion while the endpoint is down, or most minions are", () => {
    const { replace, unwell } = verdictOn({ b0: dead, w0: dead }, unwellFor(60, "b0", "w0"), false);
    assert.deepEqual([replace, Object.keys(unwell)], [["b0"], ["b0"]]);
    assert.deepEqual(verdictOn({ w0: dead, w1: dead }, unwellFor(60, "w0", "w1")).replace, []);
  });

  it("leaves a machine alone while it is being rebooted, but not for ever", () => {
    const during = (until) =>
      verdictOn({ w0: dead }, { ...unwellFor(60, "w0"), maintenance: { machine: "w0", until } }).replace;
    assert.deepEqual([during(minutesAgo(-1)), during(minutesAgo(1))], [[], ["w0"]]);
  });

  it("waits twice as long after each failed repair, up to 6 hours", () => {
    const waits = [1, 2, 3, 20].map(
      (count) => (nextAttempt({ attempts: { count, lastAt: now.toISOString() } }) - now) / 60_000,
    );
    assert.deepEqual(waits, [5, 10, 20, 360]);
  });

  it("tells renewals and its own unfinished repair from a user's changes", () => {
    const step = (op, kind, name, settings = [1, 1]) => ({
      op,
      type: typeOf(kind),
      urn: `urn:pulumi:dev::p::${typeOf(kind)}::${name}`,
      old: { inputs: { settings: settings[0] } },
      new: { inputs: { settings: settings[1] } },
    });
    const repair = [
      step("replace", "LocalMachine", "a-master-0"),
      step("update", "Roster", "a"),
      step("update", "Masters", "a"),
    ];
    assert.deepEqual(foreignChanges([step("update", "Masters", "a"), step("update", "Kubeconfig", "a")]), []);
    assert.deepEqual(foreignChanges(repair, ["a-master-0"]), []);
    assert.deepEqual(foreignChanges(repair), ["LocalMachine a-master-0", "Roster a"]);
    const users = [
      step("update", "Roster", "a", [1, 2]),
      step("delete", "Identity", "a-master-0"),
      step("create", "Identity", "a-web-2"),
    ];
    assert.deepEqual(foreignChanges(users, ["a-master-0"]), ["Roster a", "Identity a-master-0", "Identity a-web-2"]);
  });
});
