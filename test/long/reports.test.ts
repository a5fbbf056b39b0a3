import { trigger } from '../harness/objects.ts';
import { setUpPolicy } from '../harness/policies.ts';
import { untilResults, wantsFirst } from '../harness/reports.ts';
import { testOnStack } from '../harness/test-on-stack.ts';
import { testManyReports } from '../scenarios/many-reports.ts';

const test = testOnStack({ args: ['--empty', '--workers', '1', '--replicas', '2'] });

testManyReports(test, 1_000);

// It comes last: the garbage collector can take 30 s to learn of reports, and until then orphans none.
test('a report goes with its resource though the delete orphans dependents', async ({ stack }) => {
  await setUpPolicy(stack, 'orphaned', [wantsFirst]);
  const stored = await stack.kube.create(trigger('orphaned', 'a'));
  await untilResults(stack, 'orphaned', { a: ['orphaned/rule-0 pass'] });
  await stack.kube.delete(stored, { propagationPolicy: 'Orphan' });
  await untilResults(stack, 'orphaned', {});
});
