import type { ServiceFacts } from "./service";

/** What a machine says about itself. */
export interface Facts {
  /** `ID` and `VERSION_ID` from os-release. */
  distribution: string;
  distributionVersion: string;
  /** As `uname -m` names it. */
  processor: string;
  /** As `systemd-detect-virt` names it, or `none`. */
  container: string;
  cgroupVersion: number;
  cpus: number;
  memoryMiB: number;
  machineId: string;
  bootId: string;
  /** The home folder of the account that Flotilla logs in to. */
  home: string;
  /** The interface that holds the machine's address. */
  interface: string;
  /** The name of the systemd-networkd file that configures that interface, if one does. */
  networkFile: string;
  /** A resolv.conf that lists real resolvers, not a stub on loopback. */
  resolvConf: string;
  hasEtcdData: boolean;
  /** The cluster whose etcd reached quorum with this machine in it. */
  marker: string;
  /** The file names of its newest snapshot, and of the newest that it copied off the cluster. */
  lastSnapshot: string;
  lastCopy: string;
  services: Record<string, ServiceFacts>;
}
