import { installNames } from '@reeve/install';
import { describe, expect, test } from 'vitest';
import { defaultConfigMap, LiveConfiguration, parseConfiguration } from './index.ts';

const names = installNames({ installName: 'reeve' });

function subject(kind, namespace, name) {
  const [parent, subresource = ''] = kind.split('/');
  return { resource: { group: '', version: 'v1', kind: parent, plural: '', subresource }, namespace, name };
}

describe('resourceFilters', () => {
  const defaults = parseConfiguration(defaultConfigMap(names).data);

  test.each([
    ['Pod', 'shop', 'web', false],
    ['Pod/exec', 'shop', 'web', false],
    ['Pod/binding', 'shop', 'web', true],
    ['Pod', 'kube-public', 'web', true],
    ['Pod/exec', 'reeve', 'web', true],
    ['Node/status', '', 'a', true],
    ['Namespace', '', 'kube-system', true],
    ['Namespace', '', 'shop', false],
    ['ClusterRole', '', 'reeve:webhooks', true],
    ['ClusterRole', '', 'reeve-admins', false],
  ])('by default, %s %s/%s is filtered: %s', (kind, namespace, name, filtered) => {
    expect(defaults.isFiltered(subject(kind, namespace, name))).toBe(filtered);
  });

  test('entries may stand with or without text between them', () => {
    const { isFiltered } = parseConfiguration({ resourceFilters: '[Pod,a,*][Secret,*,key-?]\n, [v1/Service,b,*]' });
    const subjects = [subject('Pod', 'a', 'x'), subject('Secret', 'c', 'key-1'), subject('Service', 'b', 'x')];
    expect(subjects.map(isFiltered)).toEqual([true, true, true]);
    expect(isFiltered(subject('Secret', 'c', 'key-10'))).toBe(false);
  });
});

describe('excluded users', () => {
  const configuration = parseConfiguration({
    excludeGroups: 'system:nodes, system:serviceaccounts:ci-*',
    excludeUsernames: '! system:serviceaccount:ci-1:audited',
    excludeClusterRoles: 'breakglass',
  });

  test.each([
    [{ username: 'ann', groups: ['devs'] }, false],
    [{ username: 'node-1', groups: ['system:nodes'] }, true],
    [{ username: 'ann', clusterRoles: ['view', 'breakglass'] }, true],
    [{ username: 'system:serviceaccount:ci-1:build', groups: ['system:serviceaccounts:ci-1'] }, true],
    [{ username: 'system:serviceaccount:ci-1:audited', groups: ['system:serviceaccounts:ci-1'] }, false],
  ])('%j is excluded: %s', (requester, excluded) => {
    expect(configuration.isExcluded(requester)).toBe(excluded);
  });

  test('roles are asked for only when a key names some', () => {
    expect([configuration.readsRoles, parseConfiguration({ excludeGroups: 'a' }).readsRoles]).toEqual([true, false]);
  });
});

test('a key that cannot be read is named and keeps its last value, while the others take effect', () => {
  const before = parseConfiguration({ webhookLabels: '{"a":"b"}', maxContextSize: '1Ki' });
  const after = parseConfiguration(
    { webhookLabels: '{a', maxContextSize: 'big', generateSuccessEvents: 'True' },
    before,
  );
  expect(after).toMatchObject({ webhookLabels: { a: 'b' }, maxContextSize: 1024, generateSuccessEvents: true });
  expect(after.problems).toEqual([
    { path: 'webhookLabels', message: 'expected JSON' },
    { path: 'maxContextSize', message: 'expected a quantity, such as 2Mi' },
  ]);
});

const requiring = (requirement) => JSON.stringify({ objectSelector: { matchExpressions: [requirement] } });

test.each([
  ['webhooks', '{"namespaceSelector":{"matchLabels":{"bad key":"x"}}}', '"bad key" cannot be in a label'],
  ['webhooks', requiring({ key: 'a', operator: 'NotIn', values: ['team-*'] }), '"team-*" cannot be in a label'],
  ['webhooks', requiring({ key: 'a', operator: 'NotIn' }), 'NotIn on a needs values'],
  ['webhooks', requiring({ key: 'a', operator: 'Exists', values: ['b'] }), 'Exists on a takes no values'],
  ['webhookLabels', '{"owner":"platform team"}', '"platform team" cannot be in a label'],
  ['webhookLabels', '{"example..com/owner":"a"}', '"example..com/owner" cannot be in a label'],
  ['webhookAnnotations', '{"a/b/c":"x"}', `"a/b/c" cannot be an annotation's key`],
  ['resourceFilters', '[Event,*,*][Pod,a,*', 'expected a ] for each ['],
])('%s does not become %s', (key, value, message) => {
  const before = parseConfiguration({
    webhooks: requiring({ key: 'example.com/a', operator: 'DoesNotExist' }),
    webhookLabels: '{"owner":""}',
    webhookAnnotations: '{"Example.com/note":"any text!"}',
    resourceFilters: '[[Pod,a,*] [Event,*,*]]',
  });
  const after = parseConfiguration({ [key]: value }, before);
  expect([before.problems, after.problems.map((problem) => problem.message)]).toEqual([[], [message]]);
  expect(after[key]).toEqual(before[key]);
});

test('the defaults hold while there is no ConfigMap, and not for the keys that one leaves out', () => {
  const live = new LiveConfiguration(names);
  const seen = [];
  live.subscribe(({ excludeGroups }) => seen.push(excludeGroups), new AbortController().signal);
  const stored = { ...defaultConfigMap(names), data: { defaultRegistry: 'registry.example/mirror' } };
  live.sink.put(stored);
  live.sink.remove(stored);
  expect(seen).toEqual([[], ['system:nodes']]);
});
