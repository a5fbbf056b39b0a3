import { compilePolicy } from '@reeve/engine';
import { expect, test } from 'vitest';
import { unservedResources } from './unserved-resources.ts';

const SERVED = [
  { apiVersion: 'v1', group: '', version: 'v1', kind: 'ConfigMap', plural: 'configmaps', subresources: [] },
  {
    apiVersion: 'apps/v1',
    group: 'apps',
    version: 'v1',
    kind: 'Deployment',
    plural: 'deployments',
    subresources: ['scale'],
  },
];
const discovery = { select: async (test) => SERVED.filter(test) };

test.each([
  [['', 'apps'], ['configmaps', 'deployments', 'deployments/scale'], []],
  [['*'], ['*', '*/*'], []],
  [[''], ['configmap', 'configmaps', 'deployments'], ['configmap', 'deployments']],
  [['apps'], ['deployments/size'], ['deployments/size']],
])('in the groups %j, of %j, a policy is warned of %j', async (apiGroups, resources, expected) => {
  const { policy } = compilePolicy({
    apiVersion: 'policies.kyverno.io/v1',
    kind: 'ValidatingPolicy',
    metadata: { name: 'p' },
    spec: {
      matchConstraints: { resourceRules: [{ apiGroups, apiVersions: ['v1'], resources, operations: ['CREATE'] }] },
      validations: [{ expression: 'true' }],
    },
  });
  expect(await unservedResources(policy, discovery)).toEqual(
    expected.map((name) => expect.stringContaining(`serves no resource ${name} in`)),
  );
});
