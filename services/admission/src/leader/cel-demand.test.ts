import { compilePolicy } from '@reeve/engine';
import { expect, test } from 'vitest';
import { celDemand } from './cel-demand.ts';

test.each([
  [false, 'has(object.data)'],
  [true, "request.operation != 'CREATE' || (has(object.data))"],
])("with synchronize %s, the API server filters a GeneratingPolicy's triggers by %s", (enabled, expression) => {
  const spec = {
    evaluation: { synchronize: { enabled } },
    matchConstraints: {
      resourceRules: [{ apiGroups: [''], apiVersions: ['v1'], resources: ['configmaps'], operations: ['CREATE'] }],
    },
    matchConditions: [{ name: 'filled', expression: 'has(object.data)' }],
    generate: [{ expression: 'true' }],
  };
  const raw = { apiVersion: 'policies.kyverno.io/v1', kind: 'GeneratingPolicy', metadata: { name: 'p' }, spec };
  expect(celDemand(compilePolicy(raw).policy, spec).conditions).toEqual([{ name: 'filled', expression }]);
});

test('a MutatingPolicy for Pods that has no conditions asks for their controllers too', () => {
  const spec = {
    matchConstraints: {
      resourceRules: [{ apiGroups: [''], apiVersions: ['v1'], resources: ['pods'], operations: ['CREATE'] }],
    },
    mutations: [{ patchType: 'ApplyConfiguration', applyConfiguration: { expression: 'Object{}' } }],
  };
  const raw = { apiVersion: 'policies.kyverno.io/v1', kind: 'MutatingPolicy', metadata: { name: 'p' }, spec };
  const { rules, conditions } = celDemand(compilePolicy(raw).policy, spec);
  expect(rules.flatMap(({ resources }) => resources)).toEqual(
    expect.arrayContaining(['pods', 'deployments', 'cronjobs']),
  );
  expect(conditions).toEqual([]);
});
