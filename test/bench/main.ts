import { availableParallelism } from 'node:os';
import { parseArgs } from 'node:util';
import { messageOf } from '@reeve/runtime';
import { CORPUS } from '../harness/corpus.ts';
import { benchReviews } from './admission/reviews.ts';
import { benchBacklog } from './backlog.ts';
import { benchConstraints } from './constraints.ts';
import { benchEvaluation } from './evaluation.ts';
import { benchFanOut } from './fan-out.ts';
import { benchIdle } from './idle.ts';
import { benchLatency } from './latency.ts';
import { benchScan } from './scan.ts';
import { benchTestCommand } from './test-command.ts';
import { benchWorkers } from './workers.ts';
import type { BenchOptions } from './workload.ts';

/** In the order that they run: the last leaves a peer busy. */
const WORKLOADS: Record<string, (options: BenchOptions) => Promise<void> | void> = {
  evaluation: benchEvaluation,
  test: benchTestCommand,
  idle: benchIdle,
  admission: benchReviews,
  constraints: benchConstraints,
  latency: benchLatency,
  workers: benchWorkers,
  backlog: benchBacklog,
  scan: benchScan,
  'generate-existing': benchFanOut,
};

const NAMES = Object.keys(WORKLOADS);
const USAGE = `usage: npm run bench -- [WORKLOAD...] [--runs N] [--peer FILE] [--peer-command PROGRAM] [--corpus DIR] [--no-crowd]
         [--namespaces N] [--pods N] [--triggers N] [--concurrency N]
workloads: ${NAMES.join(', ')}`;

function readArguments(): { chosen: string[]; options: BenchOptions } {
  const { values, positionals } = parseArgs({
    allowPositionals: true,
    allowNegative: true,
    options: {
      namespaces: { type: 'string', default: '5000' },
      pods: { type: 'string', default: '10000' },
      triggers: { type: 'string', default: '170000' },
      concurrency: { type: 'string', default: '1' },
      runs: { type: 'string', default: '3' },
      corpus: { type: 'string', default: CORPUS },
      peer: { type: 'string' },
      'peer-command': { type: 'string' },
      crowd: { type: 'boolean', default: true },
    },
  });
  function count(flag: 'namespaces' | 'pods' | 'triggers' | 'concurrency' | 'runs'): number {
    if (!/^[1-9]\d*$/.test(values[flag])) throw new Error(`--${flag} takes a whole number above 0`);
    return Number(values[flag]);
  }
  const options = {
    ...values,
    namespaces: count('namespaces'),
    pods: count('pods'),
    triggers: count('triggers'),
    concurrency: count('concurrency'),
    runs: count('runs'),
    peerCommand: values['peer-command'],
  };
  const unknown = positionals.find((name) => !NAMES.includes(name));
  if (unknown !== undefined) throw new Error(`there is no workload ${unknown}`);
  return { chosen: NAMES.filter((name) => positionals.length === 0 || positionals.includes(name)), options };
}

let asked: ReturnType<typeof readArguments>;
try {
  asked = readArguments();
} catch (error) {
  console.error(`${messageOf(error)}\n${USAGE}`);
  process.exit(2);
}
console.log(`On ${availableParallelism()} cores and Node ${process.version}`);
for (const name of asked.chosen) await WORKLOADS[name]!(asked.options);
