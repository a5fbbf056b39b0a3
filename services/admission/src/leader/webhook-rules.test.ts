import { compilePolicy } from '@reeve/engine';
import { expect, test } from 'vitest';
import { interestsOf, toWebhookRules } from './webhook-rules.ts';

const SERVED = [
  { group: '', version: 'v1', kind: 'Pod', plural: 'pods', subresources: ['exec', 'status'] },
  { group: 'a.io', version: 'v2', kind: 'Widget', plural: 'widgets', subresources: [] },
  { group: 'a.io', version: 'v1', kind: 'Widget', plural: 'widgets', subresources: [] },
].map((each) => ({ ...each, apiVersion: each.group ? `${each.group}/${each.version}` : each.version }));
const discovery = { select: async (passes) => SERVED.filter(passes) };

function ruleOf(resources, synchronize) {
  const generate = { apiVersion: 'v1', kind: 'ConfigMap', namespace: 'team', name: 'out', data: {}, synchronize };
  const spec = { background: false, rules: [{ name: 'rule', match: { any: [{ resources }] }, generate }] };
  return compilePolicy({ apiVersion: 'kyverno.io/v1', kind: 'ClusterPolicy', metadata: { name: 'p' }, spec }).policy
    .rules[0];
}

test.each([
  [{ kinds: ['Pod'] }, false, ['/*/pods CREATE,UPDATE']],
  [{ kinds: ['Pod'] }, true, ['/*/pods CREATE,UPDATE,DELETE']],
  [{ kinds: ['Pod'], operations: ['DELETE'] }, false, ['/*/pods DELETE']],
  [{ kinds: ['Pod/exec'] }, false, ['/*/pods/exec CREATE,UPDATE,CONNECT']],
  [{ kinds: ['Widget'] }, false, ['a.io/*/widgets CREATE,UPDATE']],
  [{ kinds: ['a.io/v1/Widget'] }, false, ['a.io/v1/widgets CREATE,UPDATE']],
  [{ kinds: ['Unserved'] }, true, []],
])('%j, synchronised: %s, needs calls for %j', async (resources, synchronize, expected) => {
  const interests = await interestsOf(ruleOf(resources, synchronize), discovery);
  const described = interests.map((each) => `${each.group}/${each.version}/${each.resource} ${each.operations}`);
  expect(described).toEqual(expected);
});

test('interests merge into few rules that ask for nothing more, whatever their order', () => {
  const interest = (group, resource, ...operations) => ({ group, version: '*', resource, operations });
  const interests = [
    interest('', 'secrets', 'UPDATE', 'CREATE'),
    interest('', 'pods', 'UPDATE'),
    interest('apps', 'deployments', 'CREATE', 'UPDATE'),
    interest('', 'pods', 'CREATE'),
    interest('', 'nodes', 'DELETE'),
  ];
  const rule = (group, resources, operations) => ({
    apiGroups: [group],
    apiVersions: ['*'],
    resources,
    operations,
    scope: '*',
  });
  expect(toWebhookRules(interests)).toEqual([
    rule('', ['nodes'], ['DELETE']),
    rule('', ['pods', 'secrets'], ['CREATE', 'UPDATE']),
    rule('apps', ['deployments'], ['CREATE', 'UPDATE']),
  ]);
  expect(toWebhookRules(interests.toReversed())).toEqual(toWebhookRules(interests));
});
