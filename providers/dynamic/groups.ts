// Holds the names of a cluster's minion groups. No provider is asked about a resource that is made or deleted whole,
// so this is where preview learns of a group that comes or goes.
import type { Provider } from "./provider";

export interface GroupsInputs {
  cluster: string;
  names: string[];
  /** Whether `minions` is unset. */
  implied: boolean;
}

export const provider: Provider<GroupsInputs, null> = {
  check({ names, implied }, olds) {
    if (implied || !olds?.implied || !olds.names.includes("default") || names.includes("default")) return [];
    return [
      'minions has no group "default", which the cluster has because minions was unset. ' +
        "Add `default: {}` to keep its minions, or `default: { count: 0 }` to remove them",
    ];
  },
  diff({ names: before }, { cluster, names }, changed) {
    const plans = [
      ...names
        .filter((name) => !before.includes(name))
        .map((name) => [name, "it is new. Its minions join side by side"]),
      ...before
        .filter((name) => !names.includes(name))
        .map((name) => [name, "it goes. Each minion is drained, and its Node and machine are removed"]),
    ];
    for (const [name, plan] of plans) console.log(`Plan for the pool "${name}" of ${cluster}: ${plan}`);
    return changed.length > 0 ? "update" : "keep";
  },
  create: () => Promise.resolve({ out: null }),
};
