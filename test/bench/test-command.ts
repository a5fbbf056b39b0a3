import path from 'node:path';
import { readCases } from '../conformance/cases.ts';
import { run } from '../harness/commands.ts';
import { REEVE } from '../harness/stack.ts';
import { spread, type BenchOptions } from './workload.ts';

async function timed(places: string[], runs: number) {
  const seconds: number[] = [];
  let summary = '';
  while (seconds.length < runs) {
    const start = performance.now();
    const { code, stdout } = await run(process.execPath, [REEVE, 'test', ...places]);
    seconds.push((performance.now() - start) / 1000);
    summary = stdout.trimEnd().split('\n').at(-1)!;
    if (code !== 0) throw new Error(`reeve test exited with ${code}: ${summary}`);
  }
  return { Seconds: spread(seconds, 2), Results: Number(/\d+/.exec(summary)) };
}

/** The built command from its start to its exit, with its output going to a pipe. */
export async function benchTestCommand({ corpus, runs }: BenchOptions): Promise<void> {
  const filesOf = (language: string) =>
    readCases(corpus, { suite: 'offline', language }).map((each) => path.join(corpus, each.path, 'kyverno-test.yaml'));
  console.log('reeve test');
  console.table({
    'One test': await timed([path.join(import.meta.dirname, '../../examples/owner-label')], runs),
    'The classic cases': await timed(filesOf('classic'), runs),
    'The CEL cases': await timed(filesOf('cel'), runs),
    'The policies folder': await timed([path.join(corpus, 'policies')], runs),
  });
}
