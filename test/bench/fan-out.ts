import { generateExisting, type Figures } from './generate-existing.ts';
import { spread, type BenchOptions } from './workload.ts';

export async function benchFanOut({ namespaces, runs }: BenchOptions): Promise<void> {
  console.log(`generateExisting over ${namespaces} namespaces`);
  const results: Figures[] = [];
  for (let run = 1; run <= runs; run++) {
    const figures = await generateExisting(namespaces);
    console.log(
      `run ${run}: ${figures.rate.toFixed(0)} a second, against ${figures.bareRate.toFixed(0)} for the bare client`,
    );
    results.push(figures);
  }

  const of = (pick: (figures: Figures) => number, digits: number) => spread(results.map(pick), digits);
  console.table({
    'Reeve, outputs a second': of(({ rate }) => rate, 0),
    'Bare client, creations a second': of(({ bareRate }) => bareRate, 0),
    Ratio: of(({ ratio }) => ratio, 2),
    'After one value changes, outputs a second': of(({ changeRate }) => changeRate, 0),
    'Writes for each output': of(({ writesEach }) => writesEach, 2),
    'Reads for each output': of(({ readsEach }) => readsEach, 2),
  });
  console.table(
    Object.fromEntries(
      Object.keys(results[0]!.processes).map((name) => [
        name,
        {
          'Idle MiB': of(({ processes }) => processes[name]!.idleMib, 0),
          'Peak MiB': of(({ processes }) => processes[name]!.peakMib, 0),
          'CPU seconds': of(({ processes }) => processes[name]!.cpuSeconds, 1),
        },
      ]),
    ),
  );
}
