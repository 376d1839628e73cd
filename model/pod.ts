/** The parts of a Kubernetes Pod that Flotilla reads. */
export interface Pod {
  metadata: { name: string; namespace: string; deletionTimestamp?: string; ownerReferences?: { kind: string }[] };
  status: {
    podIP?: string;
    conditions?: { type: string; status: string; message?: string }[];
    containerStatuses?: { state: { waiting?: { reason: string; message?: string } } }[];
  };
}

/** Why a pod is not ready, or nothing if it is. */
export function troubleOf({ status }: Pod): string | undefined {
  if (status.conditions?.some(({ type, status }) => type === "Ready" && status === "True")) return undefined;
  const waiting = status.containerStatuses?.[0]?.state.waiting;
  return (
    waiting?.message ??
    waiting?.reason ??
    status.conditions?.find(({ message }) => message)?.message ??
    "it has not started"
  );
}
