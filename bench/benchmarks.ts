import { powerOff } from "../lab/power";
import { previousKubernetes, versions } from "../lab/toolchain";
import { imageOf } from "../model/release";
import type { Contender, Shape } from "./contender";
import { awaitHealthy, awaitService } from "./end-condition";
import { labSettings } from "./settings";

export interface Benchmark {
  shape: Shape;
  /** Not timed. */
  prepare?(contender: Contender, shape: Shape): Promise<void>;
  work(contender: Contender, shape: Shape): Promise<void>;
}

const small = { masters: 3, minions: 2, version: versions.kubernetes };

async function create(contender: Contender, shape: Shape): Promise<void> {
  await contender.create();
  await awaitService((await contender.look()).api, imageOf(labSettings(shape).release, "busybox"), shape.minions);
}

export const benchmarks: Record<string, Benchmark> = {
  create: { shape: small, work: create },
  upgrade: {
    shape: { ...small, version: previousKubernetes },
    prepare: create,
    async work(contender) {
      await contender.upgrade(small.version);
      await awaitHealthy(await contender.look(), small);
    },
  },
  "replace-master": {
    shape: small,
    async prepare(contender, shape) {
      await create(contender, shape);
      await awaitHealthy(await contender.look(), shape);
      await powerOff((await contender.look()).masters[0]?.name ?? "");
    },
    async work(contender, shape) {
      await contender.replaceFirstMaster();
      await awaitHealthy(await contender.look(), shape);
    },
  },
};
