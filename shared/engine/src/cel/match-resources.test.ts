import { expect, test } from 'vitest';
import { celInputOf, rulesFor } from '../../test/cel-fixtures.ts';
import { cluster, object, POD } from '../../test/fixtures.ts';
import { compileMatchResources } from './match-resources.ts';

const GOLD = { matchLabels: { tier: 'gold' } };
const TEAM = object('Namespace', 'team', { metadata: { labels: { tier: 'gold' } } });
const matches = (resources, input, options?) =>
  compileMatchResources(resources, options).matches(input, cluster([TEAM]));

test.each([
  ['pods', true, false],
  ['*', true, false],
  ['pods/exec', false, true],
  ['*/exec', false, true],
  ['pods/*', true, true],
  ['services', false, false],
])('%s against a Pod and its exec', (resource, pod, exec) => {
  const inputs = [celInputOf(POD), celInputOf(POD, undefined, 'exec')];
  expect(inputs.map((input) => matches(rulesFor([resource]), input))).toEqual([pod, exec]);
});

test('with no request, only a rule for CREATE matches', () => {
  const onUpdate = rulesFor(['pods'], { operations: ['UPDATE'] });
  expect(matches(onUpdate, celInputOf(POD, { operation: 'UPDATE' }))).toBe(true);
  expect(matches(onUpdate, celInputOf(POD))).toBe(false);
  expect(matches(onUpdate, celInputOf(POD), { anyOperation: true })).toBe(true);
});

test('an exclusion by name also takes a generateName that begins so', () => {
  const resources = {
    ...rulesFor(['pods']),
    excludeResourceRules: rulesFor(['*'], { resourceNames: ['web'] }).resourceRules,
  };
  const unnamed = (generateName) => ({ ...POD, metadata: { namespace: 'team', generateName } });
  const objects = [POD, object('Pod', 'team/web-1'), unnamed('web-'), unnamed('db-')];
  expect(objects.map((one) => matches(resources, celInputOf(one)))).toEqual([false, true, false, true]);
});

test('a Namespace is cluster-scoped', () => {
  const resources = rulesFor(['*'], { scope: 'Cluster' });
  expect([POD, TEAM].map((one) => matches(resources, celInputOf(one)))).toEqual([false, true]);
});

test("namespaceSelector reads a Namespace's own labels, and lets other cluster-scoped objects through", () => {
  const resources = { ...rulesFor(['*']), namespaceSelector: GOLD };
  const objects = [POD, object('Pod', 'other/web'), TEAM, object('Namespace', 'other'), object('Node', 'n')];
  expect(objects.map((one) => matches(resources, celInputOf(one)))).toEqual([true, false, true, false, true]);
});

test('objectSelector takes the old object as well as the new', () => {
  const resources = { ...rulesFor(['pods']), objectSelector: GOLD };
  const oldObject = object('Pod', 'team/web', { metadata: { labels: { tier: 'gold' } } });
  expect(matches(resources, celInputOf(POD, { operation: 'UPDATE', oldObject }))).toBe(true);
  expect(matches(resources, celInputOf(POD, { operation: 'CREATE', oldObject: null }))).toBe(false);
});

test('a namespaced policy matches nothing outside its namespace', () => {
  const objects = [POD, object('Pod', 'other/web'), TEAM];
  expect(objects.map((one) => matches(rulesFor(['*']), celInputOf(one), { home: 'team' }))).toEqual([
    true,
    false,
    false,
  ]);
});
