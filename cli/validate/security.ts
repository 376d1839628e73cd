// Each check asks the cluster's own machines for something that they must refuse.
import { randomUUID } from "node:crypto";
import { etcdClientUrl, ports } from "../../model/addresses";
import { withRole } from "../../model/cluster";
import { messageOf } from "../../model/errors";
import { nodeLabels } from "../../model/names";
import { trustedBy } from "../../model/rotation";
import { clientIdentity } from "../../providers/dynamic/certificates";
import { etcdOf } from "../../providers/dynamic/pool/etcd-access";
import { https, type TlsIdentity } from "../../remote/https";
import { type Check, clientOf, expect, nodesOf, onEach, type Subject } from "./check";
import { probePod } from "./workload";

/** Passes only on this very refusal, since a machine that is down refuses everything. */
async function expectRefusal(request: Promise<unknown>, refusal: RegExp): Promise<void> {
  const outcome = await request.then(() => "it was allowed", messageOf);
  expect(refusal.test(outcome), outcome);
}

export function securityChecks(subject: Subject): Check[] {
  const { cluster, api, namespace } = subject;
  const { pki } = cluster;
  const [nodes, masters] = [nodesOf(subject), withRole(cluster.machines, "master")];
  const node = nodes.at(-1)?.name ?? "";
  const anonymous = { ca: api.tls.ca };
  const as = (commonName: string, ...groups: string[]) =>
    clientIdentity(pki, { authority: "kubernetes", commonName, groups });
  const ask = (tls: TlsIdentity, path: string, options = {}) => api.text(path, { tls, ...options });
  const secrets = `/api/v1/namespaces/${namespace}/secrets`;
  const { allowPrivileged } = cluster.masters.settings;

  return [
    { name: "the API refuses anonymous requests", run: () => expectRefusal(ask(anonymous, "/api"), /HTTP 401/) },
    {
      name: "the API refuses a user who has no role",
      run: async () => expectRefusal(ask(await as("flotilla:validate"), secrets), /HTTP 403/),
    },
    {
      name: "a node can neither read Secrets nor make itself a master",
      async run() {
        const identity = await as(`system:node:${node}`, "system:nodes");
        await expectRefusal(ask(identity, secrets), /HTTP 403/);
        const body = { metadata: { labels: { [nodeLabels.master]: "forged" } } };
        const patch = { method: "PATCH", body, contentType: "application/merge-patch+json" };
        await expectRefusal(
          ask(identity, `/api/v1/nodes/${node}?dryRun=All`, patch),
          /HTTP 403.*not allowed to modify labels/,
        );
      },
    },
    {
      name: "kubelets have verified certificates, and refuse anonymous requests",
      run: () =>
        onEach(nodes, (machine) => {
          const { dial } = clientOf(subject, machine);
          return expectRefusal(
            https(`https://${machine.address}:${ports.kubelet}/pods`, { tls: anonymous, dial }),
            /HTTP 401/,
          );
        }),
    },
    {
      name: "etcd refuses clients without a certificate from its own authority",
      run: () =>
        onEach(masters, async (master) => {
          const ca = trustedBy(pki, "etcd");
          for (const tls of [{ ca }, { ...api.tls, ca }]) {
            const request = https(`${etcdClientUrl(master.address)}/version`, {
              tls,
              dial: clientOf(subject, master).dial,
            });
            await expectRefusal(request, /alert (certificate required|unknown ca|bad certificate)/);
          }
        }),
    },
    {
      name: "Secrets are encrypted at rest",
      async run() {
        const value = randomUUID();
        await api.post(secrets, { metadata: { name: "probe" }, stringData: { value } });
        const read = async (master: (typeof masters)[number]) =>
          (await etcdOf(clientOf(subject, master), pki, master.address)).get(`/registry/secrets/${namespace}/probe`);
        const stored = await Promise.any(masters.map(read));
        expect(stored?.startsWith("k8s:enc:") && !stored.includes(value), "etcd holds the Secret in the clear");
      },
    },
    {
      name: "the audit log records changes",
      async run() {
        const search = ["grep", "-qsF", `"name":"${namespace}"`, "/var/log/kube-apiserver/audit.log"] as const;
        await Promise.any(masters.map((master) => clientOf(subject, master).run("common", [search]))).catch(() => {
          throw new Error(`no master's log mentions the namespace ${namespace}`);
        });
      },
    },
    {
      name: `privileged containers are ${allowPrivileged ? "admitted" : "refused"}`,
      run() {
        const { spec } = probePod(subject, node);
        const containers = spec.containers.map((container) => ({
          ...container,
          securityContext: { privileged: true },
        }));
        const pod = { metadata: { name: "privileged" }, spec: { ...spec, containers } };
        const request = api.post(`/api/v1/namespaces/${namespace}/pods?dryRun=All`, pod);
        return allowPrivileged ? request : expectRefusal(request, /disallowed by cluster policy/);
      },
    },
  ];
}
