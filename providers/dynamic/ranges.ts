// Holds the network settings that a cluster cannot change. Everything else depends on it, so a change is refused
// before anything is touched.
import type { Config } from "../../model/config/schema";
import type { Provider } from "./provider";

export type Ranges = Omit<Config["network"], "nameservers">;

const shown = (value: unknown) => (value === undefined ? "unset" : JSON.stringify(value));

export const provider: Provider<Ranges, null> = {
  check(news, olds) {
    const keys = Object.keys({ ...olds, ...news }) as (keyof Ranges)[];
    return keys
      .filter((key) => olds && olds[key] !== news[key] && !key.startsWith("__"))
      .map(
        (key) =>
          `network.${key} is ${shown(news[key])}, and was ${shown(olds?.[key])} when the cluster was made. ` +
          "It cannot change: set it back, or make a new stack",
      );
  },
  diff: () => "keep",
  create: () => Promise.resolve({ out: null }),
};
