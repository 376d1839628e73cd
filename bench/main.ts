import { Argument, program } from "commander";
import { messageOf } from "../model/errors";
import { type Benchmark, benchmarks } from "./benchmarks";
import { flotilla } from "./flotilla";
import { kubeadm } from "./kubeadm";

const sides = { ours: flotilla, baseline: kubeadm };

async function seconds(benchmark: Benchmark, side: keyof typeof sides): Promise<number> {
  const contender = await sides[side](benchmark.shape);
  try {
    await benchmark.prepare?.(contender, benchmark.shape);
    const started = performance.now();
    await benchmark.work(contender, benchmark.shape);
    return (performance.now() - started) / 1000;
  } finally {
    await contender.remove();
  }
}

const median = (values: number[]) => values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)] ?? NaN;
const rounded = (value: number, digits: number) => Number(value.toFixed(digits));

program
  .name("npm run bench --")
  .description("Times Flotilla and kubeadm in turn. The last line is JSON, with the medians in seconds.")
  .addArgument(new Argument("<name>").choices(Object.keys(benchmarks)))
  .option("--runs <count>", "how many runs of each side", Number, 3)
  .action(async (name: string, { runs }: { runs: number }) => {
    const times = { ours: [] as number[], baseline: [] as number[] };
    for (let run = 1; run <= runs; run++) {
      for (const side of ["ours", "baseline"] as const) {
        times[side].push(await seconds(benchmarks[name] as Benchmark, side));
        console.log(`${name}, run ${run}, ${side}: ${times[side].at(-1)?.toFixed(1)} s`);
      }
    }
    const [ours, baseline] = [median(times.ours), median(times.baseline)];
    const figures = { ours: rounded(ours, 1), baseline: rounded(baseline, 1), ratio: rounded(ours / baseline, 2) };
    console.log(JSON.stringify({ name, runs, ...figures }));
  })
  .parseAsync()
  .catch((error: unknown) => {
    console.error(messageOf(error));
    process.exit(1);
  });
