import { expect, test } from 'vitest';
import { generating, matching, Scene } from '../scene.test-support.ts';
import { distinctRuns } from './trigger-search.ts';

const labelling = (value, target = {}, rest = {}) => ({
  name: 'rule',
  match: matching(),
  mutate: {
    mutateExistingOnPolicyUpdate: true,
    targets: [{ apiVersion: 'v1', kind: 'ConfigMap', ...target }],
    patchStrategicMerge: { metadata: { labels: { owner: value } } },
  },
  ...rest,
});
const context = [{ name: 'who', variable: { jmesPath: 'request.name' } }];

test.each([
  ['a fixed patch', labelling('platform'), 1],
  ['a patch made from its target', labelling('{{ target.metadata.name }}'), 1],
  ['a patch made from the trigger', labelling('{{ request.object.metadata.name }}'), 3],
  ['a patch made from the trigger by way of the context', labelling('{{ who }}', {}, { context }), 3],
  ["targets in the trigger's namespace", labelling('platform', { namespace: '{{ request.namespace }}' }), 3],
  ['a fixed output, which each trigger claims', generating(), 3],
])('of three triggers, a pass for %s runs as many as differ', (_, rule, runs) => {
  const isDistinct = distinctRuns(new Scene([rule]).policy.rules);
  expect(['rule', 'rule', 'rule'].filter(isDistinct)).toHaveLength(runs);
});
