import { generateExisting, generateExistingOnPeer, type Figures } from './generate-existing.ts';
import { onPeer, onReeve, requireUnused } from './target.ts';
import { spread, type BenchOptions } from './workload.ts';

export async function benchFanOut({ namespaces, runs, peer }: BenchOptions): Promise<void> {
  console.log(`generateExisting over ${namespaces} namespaces`);
  if (peer) await onPeer(peer, requireUnused);
  const results: Figures[] = [];
  for (let run = 1; run <= runs; run++) {
    const figures = await onReeve((stack) => generateExisting(stack, namespaces));
    console.log(
      `run ${run}: ${figures.rate.toFixed(0)} a second, against ${figures.bareRate.toFixed(0)} for the bare client`,
    );
    results.push(figures);
  }

  const of = (pick: (figures: Figures) => number, digits: number) => spread(results.map(pick), digits);
  console.table({
    'Reeve, outputs a second': of(({ rate }) => rate, 0),
    'Bare client, creations a second': of(({ bareRate }) => bareRate, 0),
    Ratio: of(({ rate, bareRate }) => rate / bareRate, 2),
    'Seconds more, until every report': of(({ reportSeconds }) => reportSeconds, 0),
    'After one value changes, outputs a second': of(({ changeRate }) => changeRate, 0),
    'Writes for each output': of(({ writesEach }) => writesEach, 2),
    'Reads for each output': of(({ readsEach }) => readsEach, 2),
    'Writes by an unchanged tick': of(({ tickWrites }) => tickWrites, 0),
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
  if (!peer) return;
  const { made, seconds } = await onPeer(peer, (target) => generateExistingOnPeer(target, namespaces));
  console.log(`The peer made ${made} in ${seconds.toFixed(0)} s, ${(made / seconds).toFixed(1)} a second`);
  console.log(`Reeve's rate over the peer's: ${of(({ rate }) => (rate * seconds) / made, 0)}`);
}
