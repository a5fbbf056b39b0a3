import { availableParallelism } from 'node:os';
import { parseArgs } from 'node:util';
import { CORPUS } from '../harness/corpus.ts';
import { benchReviews } from './admission/reviews.ts';
import { benchConstraints } from './constraints.ts';
import { benchEvaluation } from './evaluation.ts';
import { benchFanOut } from './fan-out.ts';
import { benchScan } from './scan.ts';
import { benchTestCommand } from './test-command.ts';
import type { BenchOptions } from './workload.ts';

const WORKLOADS: Record<string, (options: BenchOptions) => Promise<void> | void> = {
  'generate-existing': benchFanOut,
  admission: benchReviews,
  scan: benchScan,
  constraints: benchConstraints,
  test: benchTestCommand,
  evaluation: benchEvaluation,
};

const { values, positionals } = parseArgs({
  allowPositionals: true,
  allowNegative: true,
  options: {
    namespaces: { type: 'string', default: '5000' },
    pods: { type: 'string', default: '10000' },
    runs: { type: 'string', default: '3' },
    corpus: { type: 'string', default: CORPUS },
    peer: { type: 'string' },
    crowd: { type: 'boolean', default: true },
  },
});
const options = {
  ...values,
  namespaces: Number(values.namespaces),
  pods: Number(values.pods),
  runs: Number(values.runs),
};
if (![options.namespaces, options.pods, options.runs].every((value) => Number.isInteger(value) && value > 0)) {
  throw new Error('--namespaces, --pods and --runs take whole numbers above 0');
}
const names = Object.keys(WORKLOADS);
const unknown = positionals.find((name) => !names.includes(name));
if (unknown !== undefined) throw new Error(`there is no workload ${unknown}: choose from ${names.join(', ')}`);

console.log(`On ${availableParallelism()} cores and Node ${process.version}`);
for (const name of positionals.length > 0 ? positionals : names) await WORKLOADS[name]!(options);
