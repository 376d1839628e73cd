// The entry point that the stub in every resource's state loads, as `pulumi-flotilla/provider`.
import { randomBytes } from "node:crypto";
import type { dynamic } from "@pulumi/pulumi";
import { changedKeys, type Provider, type State } from "./dynamic/provider";

/** Each kind's name is in users' state. Code is loaded on first use, since most runs need little of it. */
const kinds = {
  Ranges: () => import("./dynamic/ranges.js"),
  Pki: () => import("./dynamic/pki.js"),
  Release: () => import("./dynamic/release.js"),
  Identity: () => import("./dynamic/identity.js"),
  Roster: () => import("./dynamic/roster.js"),
  Intake: () => import("./dynamic/intake.js"),
  Masters: () => import("./dynamic/masters.js"),
  Minions: () => import("./dynamic/minions.js"),
  Readiness: () => import("./dynamic/readiness.js"),
  Kubeconfig: () => import("./dynamic/kubeconfig.js"),
  EtcdOnce: () => import("./dynamic/etcd-once.js"),
  Groups: () => import("./dynamic/groups.js"),
  Protection: () => import("./dynamic/protection.js"),
  Controllers: () => import("./dynamic/controllers.js"),
  Pin: () => import("./dynamic/pin.js"),
  OpenStackWatch: () => import("./clouds/openstack/watch.js"),
  OpenStackSweep: () => import("./clouds/openstack/sweep.js"),
  Inventory: () => import("./clouds/hosts/inventory.js"),
  Host: () => import("./clouds/hosts/host.js"),
  Tenancy: () => import("./clouds/hosts/tenancy.js"),
  LocalImage: () => import("./clouds/local/image.js"),
  LocalNetwork: () => import("./clouds/local/network.js"),
  LocalRoutes: () => import("./clouds/local/routes.js"),
  LocalAddress: () => import("./clouds/local/address.js"),
  LocalMachine: () => import("./clouds/local/machine.js"),
};

export type Kind = keyof typeof kinds;
export type ProviderOf<K extends Kind> = Awaited<ReturnType<(typeof kinds)[K]>>["provider"];

type Properties = Record<string, unknown>;
type AnyState = State<Properties, unknown, unknown>;

// The engine holds this pipe open for as long as it lives. Without it, a killed run would carry on unseen.
process.stdin.on("end", () => process.exit(1)).resume();
// Standard input is a socket or a pipe here, and must not itself keep the process alive.
(process.stdin as Partial<NodeJS.ReadStream>).unref?.();

/** The engine's encoding has no `undefined`. */
const encodable = (value: object) => JSON.parse(JSON.stringify(value)) as AnyState;

export function load(kind: Kind): dynamic.ResourceProvider<Properties, AnyState> {
  const provider = async () => (await kinds[kind]()).provider as unknown as Provider<Properties, unknown, unknown>;
  return {
    async check(olds, news) {
      const problems = (await provider()).check?.(news, "__provider" in olds ? olds : undefined) ?? [];
      return { inputs: news, failures: problems.map((reason) => ({ property: "", reason })) };
    },
    async diff(_id, state, news) {
      const changed = changedKeys(state, news);
      const verdict = (await provider()).diff(state, news, changed);
      return { changes: verdict !== "keep", replaces: verdict === "replace" ? changed : [] };
    },
    async create(inputs) {
      const outs = encodable({ ...inputs, ...(await (await provider()).create(inputs)) });
      return { id: randomBytes(4).toString("hex"), outs };
    },
    async update(_id, state, news) {
      const implementation = await provider();
      const result = await (implementation.update ? implementation.update(state, news) : implementation.create(news));
      return { outs: encodable({ ...news, ...result }) };
    },
    async read(id, state) {
      const implementation = await provider();
      const result = state && implementation.read ? await implementation.read(state) : {};
      return result ? { id, props: encodable({ ...state, ...result }) } : { id: "" };
    },
    async delete(_id, state) {
      await (await provider()).delete?.(state);
    },
  };
}
