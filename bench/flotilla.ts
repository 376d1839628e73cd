import { apiOf, LabStack } from "../lab/stack";
import { imageOf } from "../model/release";
import { awaitService } from "./end-condition";
import { argsOf, labSettings, type Shape } from "./shape";

/** Seconds for the whole `pulumi up`, its preview included, and the end condition. */
export async function createWithFlotilla(shape: Shape): Promise<number> {
  const stack = await LabStack.create("bench", argsOf(shape));
  try {
    const started = performance.now();
    await stack.pulumi("up", "--yes");
    const { kubeconfig } = await stack.outputs();
    await awaitService(apiOf(kubeconfig), imageOf(labSettings(shape).release, "busybox"), shape.minions);
    return (performance.now() - started) / 1000;
  } finally {
    await stack.remove();
  }
}
