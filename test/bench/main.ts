import { availableParallelism } from 'node:os';
import { parseArgs } from 'node:util';
import { generateExisting, type Figures } from './generate-existing.ts';

const { values } = parseArgs({
  options: { namespaces: { type: 'string', default: '5000' }, runs: { type: 'string', default: '3' } },
});
const [namespaces, runs] = [Number(values.namespaces), Number(values.runs)];
if (![namespaces, runs].every((value) => Number.isInteger(value) && value > 0)) {
  throw new Error('--namespaces and --runs take whole numbers above 0');
}

console.log(
  `generateExisting over ${namespaces} namespaces, on ${availableParallelism()} cores and Node ${process.version}`,
);
const results: Figures[] = [];
for (let run = 1; run <= runs; run++) {
  const figures = await generateExisting(namespaces);
  console.log(
    `run ${run}: ${figures.rate.toFixed(0)} a second, against ${figures.bareRate.toFixed(0)} for the bare client`,
  );
  results.push(figures);
}

/** The median, and the range. */
function spread(pick: (figures: Figures) => number, digits: number): string {
  const sorted = results.map(pick).sort((a, b) => a - b);
  const at = (index: number) => sorted.at(index)!.toFixed(digits);
  return `${at(Math.floor(runs / 2))} (${at(0)} to ${at(-1)})`;
}

console.table({
  'Reeve, outputs a second': spread(({ rate }) => rate, 0),
  'Bare client, creations a second': spread(({ bareRate }) => bareRate, 0),
  Ratio: spread(({ ratio }) => ratio, 2),
  'Writes for each output': spread(({ writesEach }) => writesEach, 2),
  'Reads for each output': spread(({ readsEach }) => readsEach, 2),
});
console.table(
  Object.fromEntries(
    Object.keys(results[0]!.processes).map((name) => [
      name,
      {
        'Idle MiB': spread(({ processes }) => processes[name]!.idleMib, 0),
        'Peak MiB': spread(({ processes }) => processes[name]!.peakMib, 0),
        'CPU seconds': spread(({ processes }) => processes[name]!.cpuSeconds, 1),
      },
    ]),
  ),
);
