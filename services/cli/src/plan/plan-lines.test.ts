import { expect, test } from 'vitest';
import { planLines } from './plan-lines.ts';

test('a change names every policy that has a part in it', () => {
  const cause = (kind, name) => ({ policy: { kind, name: 'p' }, trigger: { kind: 'Namespace', name } });
  const causes = [cause('ClusterPolicy', 'a'), cause('ClusterPolicy', 'b'), cause('MutatingPolicy', 'c')];
  const changes = [{ action: 'change', object: { kind: 'Node', name: 'n' }, causes, diff: '+x' }];
  const summary = { create: 0, change: 1, delete: 0, violations: 0, errors: 0 };
  expect(planLines({ policies: [], changes, violations: [], errors: [], notes: [], summary })).toContain(
    '~ change Node n (ClusterPolicy p on Namespace a and 1 more; MutatingPolicy p on Namespace c)',
  );
});
