// Does nothing but depend on a whole cluster. Pulumi deletes it first, so protecting it protects all the rest.
import type { Provider } from "./provider";

export const provider: Provider<object, null> = { diff: () => "keep", create: () => Promise.resolve({ out: null }) };
