export { Cluster } from "./components/cluster";
export type { ClusterArgs } from "./components/config";
export { EtcdOnce, type EtcdOnceArgs } from "./components/etcd-once";
export { MasterPool, type MasterPoolArgs } from "./components/master-pool";
export { MinionGroup, type MinionGroupArgs } from "./components/minion-group";
export { Network, type NetworkArgs } from "./components/network";
export type { MachineInfo } from "./components/pool-parts";
