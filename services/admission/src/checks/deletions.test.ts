import { compilePolicy } from '@reeve/engine';
import { expect, test } from 'vitest';
import { checkDeletions } from './deletions.ts';

const sources = {
  kube: { discovery: { select: async () => [] } },
  names: { namespace: 'reeve', serviceAccounts: { cleanup: 'cleanup' } },
};

test.each([
  ['0 0 30 2 *', true],
  ['0 12 1 6 * 2020', true],
  ['0 0 29 2 *', false],
])('whether the schedule %s is warned of: %s', async (schedule, isWarnedOf) => {
  const { policy } = compilePolicy({
    apiVersion: 'kyverno.io/v2',
    kind: 'ClusterCleanupPolicy',
    metadata: { name: 'tidy' },
    spec: { schedule, match: { any: [{ resources: { kinds: ['Pod'] } }] } },
  });
  const { warnings } = await checkDeletions(policy, sources);
  expect(warnings.includes(`spec.schedule: "${schedule}" names no time in the future`)).toBe(isWarnedOf);
});
