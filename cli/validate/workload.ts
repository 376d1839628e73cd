// Runs a small web server on every node, and sends real traffic between them.
import type { Machine } from "../../model/cluster";
import { clusterDomain } from "../../model/names";
import { imageOf } from "../../model/release";
import { execInPod } from "../../remote/exec";
import { type Pod, troubleOf } from "../../model/pod";
import { until } from "../../remote/wait";
import { type Check, expect, nodesOf, onEach, type Subject } from "./check";

/** Far more than one packet, so that a wrong MTU shows. */
const pageBytes = 200_000;

const server = `echo "$0" >/www/index.html; head -c ${pageBytes} /dev/zero >/www/large; echo "serving on $0"; exec httpd -f -p 8080 -h /www`;

export function probePod({ cluster }: Subject, node: string) {
  return {
    metadata: { name: node, labels: { app: "probe" } },
    spec: {
      nodeName: node,
      tolerations: [{ operator: "Exists" }],
      terminationGracePeriodSeconds: 0,
      automountServiceAccountToken: false,
      securityContext: { runAsNonRoot: true, runAsUser: 65534, seccompProfile: { type: "RuntimeDefault" } },
      volumes: [{ name: "www", emptyDir: {} }],
      containers: [
        {
          name: "probe",
          image: imageOf(cluster.masters.settings.release, "busybox"),
          command: ["sh", "-c", server, node],
          volumeMounts: [{ name: "www", mountPath: "/www" }],
          securityContext: { allowPrivilegeEscalation: false, capabilities: { drop: ["ALL"] } },
        },
      ],
    },
  };
}

export function workloadChecks(subject: Subject): Check[] {
  const { api, namespace, cluster } = subject;
  const nodes = nodesOf(subject);
  const base = `/api/v1/namespaces/${namespace}`;
  const addresses = new Map<string, string | undefined>();
  let serviceAddress = "";

  /** Routes, rules and records follow a new pod by a moment. */
  const fromEachPod = (
    attempt: (exec: (script: string) => Promise<string>, machine: Machine, index: number) => Promise<void>,
  ) => {
    const running = nodes.filter(({ name }) => addresses.has(name));
    expect(running.length > 0, "no pod is running");
    return onEach(running, (machine, index) =>
      until("it did not work", 20, () =>
        attempt((script) => execInPod(api, `${base}/pods/${machine.name}`, ["sh", "-c", script]), machine, index),
      ),
    );
  };
  const fetch = (url: string) => `timeout 3 wget -qO- ${url}`;

  return [
    {
      name: "a pod runs on every node",
      async run() {
        const service = {
          metadata: { name: "probe" },
          spec: { selector: { app: "probe" }, ports: [{ port: 80, targetPort: 8080 }] },
        };
        serviceAddress = (await api.post<{ spec: { clusterIP: string } }>(`${base}/services`, service)).spec.clusterIP;
        await onEach(nodes, async ({ name }) => {
          expect(!subject.down.has(name), "it is not ready");
          await until("its pod was not accepted", 30, () => api.post(`${base}/pods`, probePod(subject, name)));
          await until("its pod did not start", Math.min(cluster.settings.timeouts.service, 120), async () => {
            const pod = await api.get<Pod>(`${base}/pods/${name}`);
            expect(!troubleOf(pod), troubleOf(pod) ?? "");
            addresses.set(name, pod.status.podIP);
          });
        });
      },
    },
    {
      name: "logs can be read",
      run: () =>
        fromEachPod(async (_, { name }) => {
          expect(
            (await api.text(`${base}/pods/${name}/log`)).includes(`serving on ${name}`),
            "the log lacks the pod's first line",
          );
        }),
    },
    {
      name: "commands run in pods",
      run: () =>
        fromEachPod(async (exec, { name }) =>
          expect((await exec("cat /www/index.html")).trim() === name, "another pod answered"),
        ),
    },
    {
      name: "pods on different nodes exchange full-size packets",
      skip: nodes.length < 2 ? "there is one node" : undefined,
      run: () =>
        fromEachPod(async (exec, _, index) => {
          const running = nodes.filter(({ name }) => addresses.has(name));
          expect(running.length > 1, "no other node runs a pod");
          const peer = running[(index + 1) % running.length]?.name ?? "";
          const received = Number(await exec(`${fetch(`http://${addresses.get(peer)}:8080/large`)} | wc -c`));
          expect(received === pageBytes, `${received} of ${pageBytes} bytes came from the pod on ${peer}`);
        }),
    },
    {
      name: "DNS resolves a Service's name",
      run: () =>
        fromEachPod(async (exec) => {
          const answer = await exec(`timeout 3 nslookup -type=a probe.${namespace}.svc.${clusterDomain}.`);
          expect(answer.split(/\s+/).includes(serviceAddress), `the answer lacks ${serviceAddress}`);
        }),
    },
    {
      name: "a Service's name reaches pods on other nodes",
      run: () =>
        fromEachPod(async (exec, { name }) => {
          const answered = (await exec(fetch("http://probe/"))).trim();
          expect(addresses.has(answered) && (answered !== name || addresses.size === 1), `only "${answered}" answered`);
        }),
    },
  ];
}
