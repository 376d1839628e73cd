import type { Facts } from "../../model/facts";

/** A systemd-nspawn machine shares its host's kernel and disk, so it must leave its limits alone. */
export const nspawn = {
  containerd: { restrict_oom_score_adj: true, disable_apparmor: true },
  kubelet: {
    oomScoreAdj: 0,
    imageGCHighThresholdPercent: 100,
    evictionHard: { "memory.available": "100Mi", "nodefs.available": "0%", "imagefs.available": "0%" },
  },
  kubeProxy: {
    oomScoreAdj: 0,
    conntrack: { maxPerCore: 0 },
  },
};

/** What is laid over Flotilla's own settings. A real machine gets nothing. */
export const overridesFor = ({ container }: Facts): Partial<typeof nspawn> =>
  container === "systemd-nspawn" ? nspawn : {};
