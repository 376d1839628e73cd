const assert = require("node:assert/strict");
const { mock } = require("node:test");
const { provider } = require("../../dist/providers/dynamic/groups");

describe("a cluster's minion groups", () => {
  const groups = (names, implied = false) => ({ cluster: "demo", names, implied });

  it("do not lose `default` merely because a first named group is added", () => {
    assert.match(
      provider.check(groups(["gpu"]), groups(["default"], true)).join(),
      /Add `default: {}` to keep its minions/,
    );
    assert.deepEqual(provider.check(groups(["default", "gpu"]), groups(["default"], true)), []);
    assert.deepEqual(provider.check(groups(["gpu"]), groups(["default", "gpu"])), []);
  });

  it("are named in preview when they come or go", () => {
    const log = mock.method(console, "log", () => undefined);
    provider.diff(groups(["old", "web"]), groups(["web", "gpu"]), ["names"]);
    const printed = log.mock.calls.map((call) => call.arguments[0]).join("\n");
    log.mock.restore();
    assert.match(
      printed,
      /^Plan for the pool "gpu" of demo: it is new.*\nPlan for the pool "old" of demo: it goes\. Each minion is drained[^\n]*$/,
    );
  });
});
