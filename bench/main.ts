import { Argument, program } from "commander";
import { messageOf } from "../model/errors";
import { createWithFlotilla } from "./flotilla";
import { createWithKubeadm } from "./kubeadm";

const small = { masters: 3, minions: 2 };

const benchmarks = {
  create: { ours: () => createWithFlotilla(small), baseline: () => createWithKubeadm(small) },
};

const median = (values: number[]) => values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)] ?? NaN;
const rounded = (value: number, digits: number) => Number(value.toFixed(digits));

program
  .name("npm run bench --")
  .description("Times Flotilla and kubeadm in turn. The last line is JSON, with the medians in seconds.")
  .addArgument(new Argument("<name>").choices(Object.keys(benchmarks)))
  .option("--runs <count>", "how many runs of each side", Number, 3)
  .action(async (name: keyof typeof benchmarks, { runs }: { runs: number }) => {
    const times = { ours: [] as number[], baseline: [] as number[] };
    for (let run = 1; run <= runs; run++) {
      for (const side of ["ours", "baseline"] as const) {
        const seconds = await benchmarks[name][side]();
        times[side].push(seconds);
        console.log(`${name}, run ${run}, ${side}: ${seconds.toFixed(1)} s`);
      }
    }
    const [ours, baseline] = [median(times.ours), median(times.baseline)];
    console.log(
      JSON.stringify({
        name,
        runs,
        ours: rounded(ours, 1),
        baseline: rounded(baseline, 1),
        ratio: rounded(ours / baseline, 2),
      }),
    );
  })
  .parseAsync()
  .catch((error: unknown) => {
    console.error(messageOf(error));
    process.exit(1);
  });
