import type { Provider } from "../../dynamic/provider";
import { lease, release } from "./leases";

export const provider: Provider<{ network: string; cidr: string; holder: string }, { address: string }> = {
  diff: () => "keep",
  create: ({ network, cidr, holder }) => Promise.resolve({ out: { address: lease(network, cidr, holder) } }),
  delete: ({ network, holder }) => Promise.resolve(release(network, holder)),
};
