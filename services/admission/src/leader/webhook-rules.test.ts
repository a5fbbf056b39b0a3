import { compilePolicy } from '@reeve/engine';
import { expect, test } from 'vitest';
import { interestsOf, toWebhookRules } from './webhook-rules.ts';

const SERVED = [
  {
    group: '',
    version: 'v1',
    kind: 'Pod',
    plural: 'pods',
    namespaced: true,
    subresources: ['exec', 'ephemeralcontainers'],
  },
  { group: 'a.io', version: 'v2', kind: 'Widget', plural: 'widgets', subresources: [] },
  { group: 'a.io', version: 'v1', kind: 'Widget', plural: 'widgets', subresources: [] },
];
const discovery = { select: async (passes) => SERVED.filter(passes) };

const generate = { apiVersion: 'v1', kind: 'ConfigMap', namespace: 'team', name: 'out', data: {} };
const ACTIONS = {
  generate: { generate },
  synchronize: { generate: { ...generate, synchronize: true } },
  validate: { validate: { deny: {} } },
  mutate: { mutate: { patchStrategicMerge: { metadata: { labels: { a: 'b' } } } } },
};

const describe = (rules) =>
  rules.map((each) => `${each.apiGroups}/${each.apiVersions} ${each.resources} ${each.operations} ${each.scope}`);

test.each([
  ['generate', { kinds: ['Pod'] }, ['/v1 pods CREATE,UPDATE Namespaced']],
  ['synchronize', { kinds: ['Pod'] }, ['/v1 pods CREATE,DELETE,UPDATE Namespaced']],
  ['generate', { kinds: ['Pod'], operations: ['DELETE'] }, ['/v1 pods DELETE Namespaced']],
  ['generate', { kinds: ['Pod/exec'] }, ['/v1 pods/exec CONNECT,CREATE,UPDATE Namespaced']],
  ['generate', { kinds: ['Widget'] }, ['a.io/v1 widgets CREATE,UPDATE *', 'a.io/v2 widgets CREATE,UPDATE *']],
  ['generate', { kinds: ['a.io/v1/Widget'] }, ['a.io/v1 widgets CREATE,UPDATE *']],
  ['synchronize', { kinds: ['Unserved'] }, []],
  ['validate', { kinds: ['Pod'] }, ['/v1 pods,pods/ephemeralcontainers CONNECT,CREATE,DELETE,UPDATE Namespaced']],
  ['mutate', { kinds: ['Pod'] }, ['/v1 pods,pods/ephemeralcontainers CREATE,UPDATE Namespaced']],
  ['validate', { kinds: ['*'], operations: ['UPDATE'] }, ['*/* *,pods/ephemeralcontainers UPDATE *']],
  ['validate', { kinds: ['*/scale'], operations: ['UPDATE'] }, ['*/* */scale UPDATE *']],
])('a %s rule for %j needs calls for %j', async (action, resources, expected) => {
  const spec = { background: false, rules: [{ name: 'rule', match: { any: [{ resources }] }, ...ACTIONS[action] }] };
  const { policy } = compilePolicy({
    apiVersion: 'kyverno.io/v1',
    kind: 'ClusterPolicy',
    metadata: { name: 'p' },
    spec,
  });
  expect(describe(toWebhookRules(await interestsOf(policy.rules[0], false, discovery)))).toEqual(expected);
});

const interest = (group, resource, ...operations) => ({ group, version: '*', resource, scope: '*', operations });

test('interests merge into few rules that ask for nothing more, whatever their order', () => {
  const interests = [
    interest('', 'secrets', 'UPDATE', 'CREATE'),
    interest('', 'pods', 'UPDATE'),
    interest('apps', 'deployments', 'CREATE', 'UPDATE'),
    interest('', 'pods', 'CREATE'),
    interest('', 'nodes', 'DELETE'),
  ];
  expect(describe(toWebhookRules(interests))).toEqual([
    '/* nodes DELETE *',
    '/* pods,secrets CREATE,UPDATE *',
    'apps/* deployments CREATE,UPDATE *',
  ]);
  expect(toWebhookRules(interests.toReversed())).toEqual(toWebhookRules(interests));
});

test('what a wildcard covers is left out, operation by operation', () => {
  const interests = [
    interest('*', '*', 'CREATE'),
    interest('*', '*/*', 'UPDATE'),
    interest('', 'pods', 'CREATE', 'UPDATE', 'DELETE'),
    interest('', 'pods/exec', 'CREATE', 'UPDATE'),
  ];
  expect(describe(toWebhookRules(interests))).toEqual([
    '/* pods DELETE *',
    '/* pods/exec CREATE *',
    '*/* * CREATE *',
    '*/* */* UPDATE *',
  ]);
});
