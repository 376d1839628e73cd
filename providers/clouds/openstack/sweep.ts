// On destroy, deletes the load balancers that the cloud controller made for Services. They would hold the router and
// the subnet, and the controller may be long dead.
import type { ClusterSettings, Pki } from "../../../model/cluster";
import { messageOf } from "../../../model/errors";
import { type Kubernetes, unlessMissing } from "../../../remote/kubernetes";
import { allOf, until } from "../../../remote/wait";
import { connectApi } from "../../dynamic/pool/api";
import { type Provider, report, updateIfChanged } from "../../dynamic/provider";
import { controllerDeployment } from "./controllers";
import { call, logIn, type Session } from "./session";

export interface Account {
  authUrl: string;
  region?: string;
  applicationCredentialId: string;
  applicationCredentialSecret: string;
  certificateAuthority?: string;
}

export interface SweepInputs {
  /** As the controller knows the cluster. */
  clusterName: string;
  endpoint: ClusterSettings["endpoint"];
  secrets: { pki: Pki; account?: Account };
}

interface Balancer {
  id: string;
  name: string;
  description: string;
  vip_port_id: string;
}

interface Service {
  metadata: { name: string; namespace: string; annotations?: Record<string, string> };
}

/** Stops the controller, and returns the Services that have not asked to keep their floating IP. */
async function lastLook(api: Kubernetes): Promise<string[]> {
  await api.delete(`/apis/apps/v1/namespaces/kube-system/deployments/${controllerDeployment}`);
  return (await api.list<Service>("/api/v1/services"))
    .filter(({ metadata }) => metadata.annotations?.["loadbalancer.openstack.org/keep-floatingip"] !== "true")
    .map(({ metadata }) => `${metadata.namespace}/${metadata.name}`);
}

async function remove(session: Session, { id, name, description, vip_port_id: port }: Balancer, mayRelease: boolean) {
  type Addresses = { floatingips: { id: string; description: string; floating_ip_address: string }[] };
  const { floatingips } = await call<Addresses>(session, "network", `GET /floatingips?port_id=${port}`);
  // One with any other description was the user's before the Service took it.
  for (const address of floatingips.filter((each) => each.description === `Floating IP for ${description}`)) {
    if (mayRelease) await call(session, "network", `DELETE /floatingips/${address.id}`);
    else report(name, `the floating IP ${address.floating_ip_address} is left, since its Service may want it kept`);
  }
  report(name, "deleting the load balancer");
  await until(`The load balancer ${name} did not go`, 600, async () => {
    const path = `/lbaas/loadbalancers/${id}`;
    if (!(await call(session, "load-balancer", `GET ${path}`).catch(unlessMissing))) return;
    await call(session, "load-balancer", `DELETE ${path}?cascade=true`);
    throw new Error("it is being deleted");
  });
}

export const provider: Provider<SweepInputs, null, Account | undefined> = {
  diff: updateIfChanged,
  create: ({ secrets }) => Promise.resolve({ out: null, secretOut: secrets.account }),
  // Turning the controllers off leaves their load balancers, so the account is kept.
  update: (state, { secrets }) => Promise.resolve({ out: null, secretOut: secrets.account ?? state.secretOut }),
  async delete({ clusterName, endpoint, secrets, secretOut: account }) {
    if (!account) return;
    const {
      authUrl,
      region,
      certificateAuthority,
      applicationCredentialId: id,
      applicationCredentialSecret: secret,
    } = account;
    const identity = { methods: ["application_credential"], application_credential: { id, secret } };
    const session = await logIn(authUrl, { identity }, region, certificateAuthority).catch((error: unknown) => {
      report("warning", `delete the load balancers named kube_service_${clusterName}_* yourself: ${messageOf(error)}`);
    });
    if (!session?.services["load-balancer"]) return;
    const releasable = await lastLook(await connectApi({ endpoint }, secrets.pki)).catch((): string[] => []);
    const { loadbalancers } = await call<{ loadbalancers: Balancer[] }>(
      session,
      "load-balancer",
      "GET /lbaas/loadbalancers",
    );
    await allOf(
      loadbalancers.flatMap((balancer) => {
        const [, service = "", cluster] =
          /^Kubernetes external service (\S+) from cluster (\S+)$/.exec(balancer.description) ?? [];
        return cluster === clusterName ? remove(session, balancer, releasable.includes(service)) : [];
      }),
    );
  },
};
