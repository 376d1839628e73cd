// Holds the settings that a cluster cannot change. Everything else depends on it, so a change is refused before
// anything is touched.
import type { Provider } from "./provider";

const shown = (value: unknown) => (value === undefined ? "unset" : JSON.stringify(value));

/** Its inputs are config's values by their full keys. */
export const provider: Provider<Record<string, string | number | boolean | undefined>, null> = {
  check: (news, olds) =>
    Object.keys({ ...olds, ...news })
      .filter((key) => olds && olds[key] !== news[key] && !key.startsWith("__"))
      .map(
        (key) =>
          `${key} is ${shown(news[key])}, and was ${shown(olds?.[key])} when the cluster was made. ` +
          "It cannot change: set it back, or make a new stack",
      ),
  diff: () => "keep",
  create: () => Promise.resolve({ out: null }),
};
