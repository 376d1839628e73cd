import { apiOf, LabStack } from "../lab/stack";
import type { Contender, Shape } from "./contender";
import { argsOf } from "./settings";

/** Each operation is the whole command, its preview included. */
export async function flotilla(shape: Shape): Promise<Contender> {
  const stack = await LabStack.create("bench", argsOf(shape));
  let first = "";
  return {
    create: async () => void (await stack.pulumi("up", "--yes")),
    async upgrade(version) {
      stack.configure({ version });
      await stack.pulumi("up", "--yes");
    },
    replaceFirstMaster: async () => void (await stack.run("flotilla", "replace", first, "--yes")),
    async look() {
      const { kubeconfig, masters } = await stack.outputs();
      first = masters[0]?.name ?? "";
      return { api: apiOf(kubeconfig), masters };
    },
    remove: () => stack.remove(),
  };
}
