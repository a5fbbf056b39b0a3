import { POLICY_REPORT, type KubeObject } from '@reeve/api';
import { WorkQueue } from '@reeve/bus';
import { REPORTS_STREAM } from '@reeve/reporting';
import { expect } from 'vitest';
import * as z from 'zod';
import { eventually } from './cluster.ts';
import type { Stack } from './stack.ts';

export const wantsFirst = { validate: { message: 'not the first', pattern: { data: { value: 'first' } } } };
export const wantsOwner = { validate: { pattern: { metadata: { labels: { owner: '?*' } } } } };
export const ADMISSION_ONLY = { background: false };

const reportSchema = z.object({
  scope: z.object({ name: z.string() }),
  results: z.array(z.object({ policy: z.string(), rule: z.string(), result: z.string() })),
  summary: z.record(z.string(), z.number()),
});

export const reportsIn = ({ kube }: Stack, namespace: string): Promise<KubeObject[]> =>
  kube.list({ ...POLICY_REPORT, namespace });
export const queueOf = ({ bus }: Stack): WorkQueue => new WorkQueue(bus, { name: REPORTS_STREAM });

/** Each resource's results, as `POLICY/RULE RESULT`. A summary that disagrees with them fails the test. */
export async function resultsIn(stack: Stack, namespace: string): Promise<Record<string, string[]>> {
  const entries = (await reportsIn(stack, namespace)).map((report) => {
    const { scope, results, summary } = reportSchema.parse(report);
    for (const [status, count] of Object.entries(summary))
      expect(results.filter(({ result }) => result === status)).toHaveLength(count);
    return [scope.name, results.map(({ policy, rule, result }) => `${policy}/${rule} ${result}`)];
  });
  return Object.fromEntries(entries);
}

export function untilResults(stack: Stack, namespace: string, expected: Record<string, string[]>): Promise<void> {
  return eventually(async () => expect(await resultsIn(stack, namespace)).toEqual(expected), 40_000);
}
