const assert = require("node:assert/strict");
const { setTimeout: sleep } = require("node:timers/promises");

/** Writes numbered objects throughout `operation`, checks that none that was acknowledged is lost, and returns the failures. */
async function writeThroughout(cluster, operation) {
  const [acknowledged, failures, run] = [[], [], Date.now()];
  let going = true;
  const writing = (async () => {
    for (let number = 0; going; number++) {
      const name = `write-${run}-${number}`;
      await cluster.write(name).then(
        () => acknowledged.push(name),
        (error) => failures.push(`${new Date().toISOString()} ${error.message}`),
      );
      await sleep(100);
    }
  })();
  await operation().finally(() => ((going = false), writing));
  const stored = new Set(
    (await cluster.api.list("/api/v1/namespaces/default/configmaps")).map(({ metadata }) => metadata.name),
  );
  assert.ok(acknowledged.length > 0);
  assert.deepEqual(
    acknowledged.filter((name) => !stored.has(name)),
    [],
  );
  return failures;
}

/** A planned operation fails no request. Returns what the operation did. */
async function withoutDowntime(cluster, operation) {
  let result;
  assert.deepEqual(await writeThroughout(cluster, async () => (result = await operation())), []);
  return result;
}

module.exports = { withoutDowntime, writeThroughout };
