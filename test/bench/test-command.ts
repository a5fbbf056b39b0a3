import path from 'node:path';
import { readCases } from '../conformance/cases.ts';
import { run } from '../harness/commands.ts';
import { REEVE } from '../harness/stack.ts';
import { spread, type BenchOptions } from './workload.ts';

const OWN_COMMAND = [process.execPath, REEVE];

async function timeOnce([program, ...args]: string[], places: string[]) {
  const start = performance.now();
  const { code, stdout } = await run(program!, [...args, 'test', ...places], { timeout: 600_000 });
  const summary = stdout.trimEnd().split('\n').at(-1)!;
  if (code !== 0) throw new Error(`${program} test exited with ${code}: ${summary}`);
  return { seconds: (performance.now() - start) / 1000, results: Number(/\d+/.exec(summary)) };
}

async function timed(places: string[], runs: number) {
  const all: Awaited<ReturnType<typeof timeOnce>>[] = [];
  while (all.length < runs) all.push(await timeOnce(OWN_COMMAND, places));
  return {
    Seconds: spread(
      all.map(({ seconds }) => seconds),
      2,
    ),
    Results: all[0]!.results,
  };
}

/** Each run of the peer's command is followed by one of Reeve's. */
async function compare(peerCommand: string, folder: string, runs: number): Promise<void> {
  const pairs: { theirs: number; own: number }[] = [];
  while (pairs.length < runs) {
    const theirs = (await timeOnce([peerCommand], [folder])).seconds;
    pairs.push({ theirs, own: (await timeOnce(OWN_COMMAND, [folder])).seconds });
  }
  const of = (pick: (pair: (typeof pairs)[number]) => number, digits: number) => spread(pairs.map(pick), digits);
  console.log(`The peer takes ${of(({ theirs }) => theirs, 1)} s for the policies folder`);
  console.log(`Reeve's time over the peer's: ${of(({ theirs, own }) => own / theirs, 3)}`);
}

/** The built command from its start to its exit, with its output going to a pipe. */
export async function benchTestCommand({ corpus, runs, peerCommand }: BenchOptions): Promise<void> {
  const filesOf = (language: string) =>
    readCases(corpus, { suite: 'offline', language }).map((each) => path.join(corpus, each.path, 'kyverno-test.yaml'));
  console.log('reeve test');
  console.table({
    'One test': await timed([path.join(import.meta.dirname, '../../examples/owner-label')], runs),
    'The classic cases': await timed(filesOf('classic'), runs),
    'The CEL cases': await timed(filesOf('cel'), runs),
    'The policies folder': await timed([path.join(corpus, 'policies')], runs),
  });
  if (peerCommand) await compare(peerCommand, path.join(corpus, 'policies'), runs);
}
