import { balancersOf, type MasterSettings } from "../../model/cluster";
import type { Service } from "../../model/service";
import { apiServer } from "./api-server";
import { backup } from "./backup";
import { haproxy, keepalived } from "./balancer";
import { containerd } from "./containerd";
import { controllerManager, scheduler } from "./control-plane";
import { etcd } from "./etcd";
import { host } from "./host";
import { kubelet } from "./kubelet";
import { operators } from "./operators";
import type { Context } from "./parts";
import { flannel, kubeProxy } from "./pod-network";

/** Everything that a minion runs. */
export function nodeServices(context: Context): Service[] {
  const withFlannel = context.roster.settings.cluster.network.cni === "flannel";
  const services = [host, containerd, kubelet, kubeProxy, ...(withFlannel ? [flannel] : [])];
  return [...services.map((service) => service(context)), ...operators(context)];
}

/** Everything that a master or a balancer runs. */
export function masterPoolServices(context: Context<MasterSettings>): Service[] {
  const { machine, roster } = context;
  const balances = balancersOf(roster).some(({ name }) => name === machine.name);
  const balancing = balances ? [haproxy(context), keepalived(context)] : [];
  if (machine.role === "balancer") return [...balancing, ...operators(context)];
  return [
    ...balancing,
    etcd(context),
    apiServer(context),
    controllerManager(context),
    scheduler(context),
    ...nodeServices(context),
    ...(roster.settings.backups.enabled ? [backup(context)] : []),
  ];
}
