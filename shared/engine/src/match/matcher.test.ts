import { expect, test } from 'vitest';
import { cluster, inputOf, object, POD, podWith, ruleOf } from '../../test/fixtures.ts';
import { parseKindSelector } from '../index.ts';

const team = object('Namespace', 'team', { metadata: { labels: { env: 'prod' } } });
const pods = (resources = {}, rest = {}) => ({ resources: { kinds: ['Pod'], ...resources }, ...rest });
const matches = (rule, input, spec?) => ruleOf(rule, spec).matcher.matches(input, cluster([team]));

test.each([
  ['Pod', '* * Pod '],
  ['v1/Pod', '* v1 Pod '],
  ['Pod/exec', '* * Pod exec'],
  ['Pod.status', '* * Pod status'],
  ['*/Pod', '* * Pod '],
  ['*/scale', '* * * scale'],
  ['*/*', '* * * *'],
  ['v1/Pod/exec', '* v1 Pod exec'],
  ['apps/*/Deployment', 'apps * Deployment '],
  ['a.io/v1beta1/Thing/status', 'a.io v1beta1 Thing status'],
  ['a/b/c/d/e', '   '],
])('reads the kind %s', (text, parts) => {
  expect(Object.values(parseKindSelector(text)).join(' ')).toBe(parts);
});

test.each([
  [{ kinds: ['P?d'] }, true],
  [{ kinds: ['Pod/status', 'apps/v1/Pod'] }, false],
  [{ names: ['db', 'w*'] }, true],
  [{ name: 'db' }, false],
  [{ namespaces: ['te*'] }, true],
  [{ annotations: { 'a.io/*': 'y?s' } }, true],
  [{ annotations: { 'a.io/*': 'no' } }, false],
  [{ selector: { matchLabels: { '*': 'we*' } } }, true],
  [{ selector: { matchExpressions: [{ key: 'app', operator: 'NotIn', values: ['web'] }] } }, false],
  [{ namespaceSelector: { matchLabels: { env: 'p*' } } }, true],
  [{ namespaceSelector: { matchLabels: { env: 'dev' } } }, false],
  [{ operations: ['CREATE'] }, true],
  [{ operations: ['UPDATE'] }, false],
])('with no request, %j gives %s', (resources, expected) => {
  const input = { ...inputOf(POD), object: { metadata: podWith({ 'a.io/on': 'yes' }).metadata } };
  expect(matches({ match: pods(resources) }, input)).toBe(expected);
  expect(matches({ match: pods({ kinds: ['Pod', 'Secret'] }), exclude: { all: [pods(resources)] } }, input)).toBe(
    !expected,
  );
});

test.each([
  [{ any: [pods()] }, ['CREATE', 'UPDATE']],
  [{ any: [pods(), pods({ kinds: ['Secret'], operations: ['DELETE'] })] }, ['CREATE', 'UPDATE', 'DELETE'], false],
  [{ all: [pods(), pods({ operations: ['DELETE'] })] }, ['DELETE'], true],
  [pods({ kinds: ['Pod/exec'] }), ['CREATE', 'UPDATE', 'CONNECT']],
])('gives %j its operations', (match, operations, onDelete = false) => {
  expect(ruleOf({ match }).matcher.operations).toEqual(operations);
  expect(matches({ match }, inputOf(POD, { operation: 'DELETE' }))).toBe(onDelete);
});

test.each([
  [{ kind: 'User', name: 'system:*' }, true],
  [{ kind: 'Group', name: 'devs' }, true],
  [{ kind: 'ServiceAccount', namespace: 'ci', name: 'bot' }, true],
  [{ kind: 'ServiceAccount', namespace: 'cd', name: 'bot' }, false],
])('matches the subject %j only where someone asked', (subject, expected) => {
  const asked = inputOf(POD, {
    operation: 'CREATE',
    userInfo: { username: 'system:serviceaccount:ci:bot', groups: ['devs'] },
  });
  const [only, but] = [{ match: pods({}, { subjects: [subject] }) }, { exclude: { any: [{ subjects: [subject] }] } }];
  expect([matches(only, asked), matches(but, asked)]).toEqual([expected, !expected]);
  expect([matches(only, inputOf(POD)), matches(but, inputOf(POD))]).toEqual([true, true]);
  expect(ruleOf(but).matcher.readsUser).toBe(true);
});

test('looks the Namespace up only when that decides', async () => {
  const { matcher } = ruleOf({ match: pods({ name: 'web', namespaceSelector: { matchLabels: { env: 'prod' } } }) });
  const lookups = cluster([team], { slow: true });
  expect(matcher.matches(inputOf(object('Pod', 'team/db')), lookups)).toBe(false);
  expect(await matcher.matches(inputOf(POD), lookups)).toBe(true);
  expect(lookups.asked).toEqual(['get Namespace team']);
});

test('matches a Namespace by its name, and a Policy only at home', () => {
  expect(matches({ match: { resources: { kinds: ['Namespace'], namespaces: ['team'] } } }, inputOf(team))).toBe(true);
  expect(matches({}, inputOf(POD), { namespace: 'team' })).toBe(true);
  expect(matches({}, inputOf(object('Pod', 'other/web')), { namespace: 'team' })).toBe(false);
});

test('changes its fingerprint with the selection only', () => {
  const of = (rule) => ruleOf(rule).matcher.fingerprint;
  expect(of({ name: 'renamed' })).toBe(of({}));
  expect(of({ preconditions: [{ key: 1, operator: 'Equals', value: 1 }] })).not.toBe(of({}));
});

const validation = (rule) => ruleOf({ validate: { deny: {} }, ...rule }).matcher;
const anyPod = { resources: { kinds: ['Pod'] } };

test.each([
  [{ roles: ['team:dev'] }, true],
  [{ roles: ['team:dev'], clusterRoles: ['admin'] }, false],
  [{ roles: ['other:dev'] }, false],
  [{}, false],
])('matches and excludes by the roles that are bound to the user: %j', (bound, expected) => {
  const matcher = validation({ match: { ...anyPod, roles: ['team:dev'] }, exclude: { clusterRoles: ['admin'] } });
  const request = { operation: 'CREATE', userInfo: { username: 'dana' }, ...bound };
  expect(matcher.readsRoles).toBe(true);
  expect(matcher.matches(inputOf(POD, request), cluster())).toBe(expected);
});

test('Pod takes in ephemeral containers, and no other subresource', () => {
  const matches = (subresource) =>
    validation({}).matches(inputOf(POD, { operation: 'UPDATE' }, subresource), cluster());
  expect(['ephemeralcontainers', 'status'].map(matches)).toEqual([true, false]);
});

test('a validation sees every operation, and a mutation no deletion', () => {
  expect(validation({}).operations).toEqual(['CREATE', 'UPDATE', 'DELETE', 'CONNECT']);
  expect(ruleOf({ mutate: { patchStrategicMerge: {} } }).matcher.operations).toEqual(['CREATE', 'UPDATE']);
});

test('namespaces bound the match only when every alternative names some', () => {
  const within = (...namespaces) => ({ resources: { kinds: ['Pod'], namespaces } });
  expect(validation({ match: { any: [within('a'), within('b-*')] } }).namespaces).toEqual(['a', 'b-*']);
  expect(validation({ match: { any: [within('a'), anyPod] } }).namespaces).toBeUndefined();
});
