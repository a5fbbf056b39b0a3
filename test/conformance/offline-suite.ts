import path from 'node:path';
import { readTests, runTest, type Row } from '@reeve/offline';
import type { SuiteRun } from './cases.ts';

function describeRow({ policy, rule, resource, reason, message, diff }: Row): string[] {
  return [`${[policy, rule, resource].filter(Boolean).join(' ')}: ${reason}: ${message}`, ...(diff?.split('\n') ?? [])];
}

async function failuresOf(file: string, strict: boolean): Promise<string[]> {
  const warn = () => undefined;
  const rows: Row[] = [];
  try {
    for (const test of readTests(file, warn)) rows.push(...(await runTest(test, { strict, warn })));
  } catch (error) {
    const { name, message, stack = message } = error as Error;
    return (name === 'InputError' ? message : stack).split('\n');
  }
  // A test with no expectations passes, as it does in Kyverno.
  if (strict && rows.length === 0) return ['the test checked nothing'];
  const failed = rows.filter(({ passed }) => !passed);
  // A policy that is refused fails each of its rows for one reason.
  const refusal = failed.find(({ reason }) => reason === 'Invalid Policy');
  return refusal ? [refusal.message] : failed.flatMap(describeRow);
}

/** Runs each case's kyverno-test.yaml as `reeve test` does, in this process. */
export async function runOfflineSuite({ corpus, cases, report }: SuiteRun, strict: boolean): Promise<void> {
  for (const each of cases) {
    report({ case: each, failures: await failuresOf(path.join(corpus, each.path, 'kyverno-test.yaml'), strict) });
  }
}
