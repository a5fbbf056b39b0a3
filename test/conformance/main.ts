import { tmpdir } from 'node:os';
import path from 'node:path';
import { parseArgs } from 'node:util';
import { readCases, type CaseResult } from './cases.ts';
import { runClusterCases } from './cluster/run-cluster-cases.ts';
import { runOfflineSuite } from './offline-suite.ts';

const USAGE = `usage: npm run conformance -- DIR [--suite S] [--language L] [--strict] [--lines N]
         [--stacks N] [--patience 20s] [--quick] [--logs DIR] [PATH...]`;

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    suite: { type: 'string' },
    language: { type: 'string' },
    /** Offline cases run as with `reeve test --strict`. */
    strict: { type: 'boolean', default: false },
    /** How much of each failure to print. */
    lines: { type: 'string', default: '20' },
    /** How many cluster cases run side by side. */
    stacks: { type: 'string', default: '5' },
    /** How long Chainsaw waits for an assertion, instead of what the corpus says. */
    patience: { type: 'string' },
    quick: { type: 'boolean', default: false },
    logs: { type: 'string', default: path.join(tmpdir(), 'reeve-conformance-logs') },
  },
});
const [folder, ...paths] = positionals;
const stacks = Number(values.stacks);
if (folder === undefined || !Number.isInteger(stacks) || stacks < 1) {
  console.error(USAGE);
  process.exit(2);
}
const corpus = path.resolve(folder);
const cases = readCases(corpus, { ...values, paths });
if (cases.length === 0) {
  console.error(`no case of ${path.join(folder, 'cases.tsv')} is selected`);
  process.exit(2);
}

const results: CaseResult[] = [];
function report(result: CaseResult): void {
  results.push(result);
  if (result.case.suite !== 'offline' && results.length % 25 === 0)
    console.log(`${results.length} of ${cases.length} run`);
  if (result.failures.length === 0) return;
  const shown = result.failures.slice(0, Number(values.lines)).map((line) => `  ${line.replaceAll(`${corpus}/`, '')}`);
  console.log([`FAIL ${result.case.path}`, ...shown].join('\n'));
}

await runOfflineSuite({ corpus, cases: cases.filter(({ suite }) => suite === 'offline'), report }, values.strict);
const clusterCases = cases.filter(({ suite }) => suite !== 'offline');
if (clusterCases.length > 0) await runClusterCases({ corpus, cases: clusterCases, report }, { ...values, stacks });

const groupOf = ({ suite, language }: CaseResult['case']) => `${suite} ${language}`;
const passes = results.filter(({ failures }) => failures.length === 0).map((result) => result.case);
for (const group of new Set(cases.map(groupOf))) {
  const count = (all: CaseResult['case'][]) => all.filter((each) => groupOf(each) === group).length;
  console.log(`${group}: ${count(passes)} of ${count(cases)} pass`);
}
process.exitCode = passes.length === cases.length ? 0 : 1;
