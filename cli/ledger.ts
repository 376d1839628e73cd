import type { Ledger } from "../model/heal";
import { type Kubernetes, pathOf, unlessMissing } from "../remote/kubernetes";

const object = { apiVersion: "v1", kind: "ConfigMap", metadata: { name: "flotilla-heal", namespace: "kube-system" } };

export async function readLedger(api: Kubernetes): Promise<Ledger> {
  const found = await api.get<{ data?: Record<string, string> }>(pathOf(object)).catch(unlessMissing);
  const fields = Object.entries(found?.data ?? {}).map(([field, json]) => [field, JSON.parse(json) as unknown]);
  return { unwell: {}, ...(Object.fromEntries(fields) as Partial<Ledger>) };
}

/** Each field is a key of its own, so `heal` and `reboot` never undo each other's. `undefined` removes one. */
export async function writeLedger(api: Kubernetes, fields: Partial<Ledger>): Promise<void> {
  const entries = Object.entries(fields).map(([field, value]: [string, unknown]) => [
    field,
    value === undefined ? null : JSON.stringify(value),
  ]);
  await api.apply(object);
  await api.patch(pathOf(object), { data: Object.fromEntries(entries) as object });
}
