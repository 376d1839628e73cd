import { randomBytes } from "node:crypto";
import { messageOf } from "../../model/errors";
import { connectApi } from "../../providers/dynamic/pool/api";
import { unlessMissing } from "../../remote/kubernetes";
import { until } from "../../remote/wait";
import { findCluster, type StackOptions } from "../state";
import { type Check, expect } from "./check";
import { healthChecks } from "./health";
import { securityChecks } from "./security";
import { workloadChecks } from "./workload";

interface Outcome {
  name: string;
  result: "ok" | "FAIL" | "skip";
  detail?: string;
}

async function outcomeOf(check: Check): Promise<Outcome> {
  const { name, skip } = check;
  if (skip) return { name, result: "skip", detail: skip };
  try {
    await check.run();
    return { name, result: "ok" };
  } catch (error) {
    return { name, result: "FAIL", detail: messageOf(error).replace(/\s*\n\s*/g, "; ") };
  }
}

/** Proves that a cluster works, one line a check, and says whether all of them passed. */
export async function validate(options: StackOptions & { json?: boolean }): Promise<boolean> {
  const cluster = await findCluster(options);
  const api = await connectApi(cluster.settings, cluster.pki);
  const namespace = `flotilla-validate-${randomBytes(3).toString("hex")}`;
  const subject = { cluster, api, namespace, down: new Set<string>() };
  const path = `/api/v1/namespaces/${namespace}`;

  const outcomes: Outcome[] = [];
  const perform = async (...checks: Check[]) => {
    for (const check of checks) {
      const { name, result, detail } = await outcomeOf(check);
      outcomes.push({ name, result, detail });
      if (!options.json) console.log(`${result.padEnd(4)}  ${name}${detail ? `: ${detail}` : ""}`);
    }
    return outcomes.at(-1)?.result === "ok";
  };

  for (const signal of ["SIGINT", "SIGTERM"])
    process.once(signal, () => void api.delete(path).finally(() => process.exit(130)));
  const metadata = { name: namespace, labels: { "pod-security.kubernetes.io/enforce": "privileged" } };
  const writable = await perform({
    name: `the API takes writes at ${api.url}`,
    run: () => api.post("/api/v1/namespaces", { metadata }),
  });
  await perform(...healthChecks(subject));
  const inNamespace = [...workloadChecks(subject), ...securityChecks(subject)];
  await perform(...inNamespace.map((check) => (writable ? check : { ...check, skip: "the API takes no writes" })));
  if (writable) {
    await perform({
      name: "everything made for these checks is removed",
      async run() {
        await api.delete(path);
        await until(`${namespace} did not go`, 60, async () =>
          expect(!(await api.get(path).catch(unlessMissing)), "it is terminating"),
        );
      },
    });
  }

  const passed = outcomes.every(({ result }) => result !== "FAIL");
  if (options.json) console.log(JSON.stringify({ cluster: cluster.settings.name, passed, checks: outcomes }, null, 2));
  return passed;
}
