import { balancersOf, type MasterSettings } from "../../model/cluster";
import type { Service } from "../../model/service";
import { haproxy, keepalived } from "./balancer";
import { containerd } from "./containerd";
import { apiServer, controllerManager, scheduler } from "./control-plane";
import { etcd } from "./etcd";
import { host } from "./host";
import { kubelet } from "./kubelet";
import type { Context } from "./parts";
import { flannel, kubeProxy } from "./pod-network";

/** Everything that a minion runs. */
export function nodeServices(context: Context): Service[] {
  const withFlannel = context.roster.settings.cluster.network.cni === "flannel";
  return [host, containerd, kubelet, kubeProxy, ...(withFlannel ? [flannel] : [])].map((service) => service(context));
}

/** Everything that a master or a balancer runs. */
export function masterPoolServices(context: Context<MasterSettings>): Service[] {
  const { machine, roster } = context;
  const balances = balancersOf(roster.machines).some(({ name }) => name === machine.name);
  const balancing = balances ? [haproxy(context), keepalived(context)] : [];
  if (machine.role === "balancer") return balancing;
  return [
    ...balancing,
    etcd(context),
    apiServer(context),
    controllerManager(context),
    scheduler(context),
    ...nodeServices(context),
  ];
}
