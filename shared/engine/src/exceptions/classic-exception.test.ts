import { describe, expect, test } from 'vitest';
import { cluster, object, POD } from '../../test/fixtures.ts';
import { candidateOf, exceptionOf, rawException, review } from '../../test/validation.ts';
import { compileException } from '../index.ts';

const denying = { validate: { deny: {} }, context: [{ name: 'colour', variable: { value: 'red' } }] };
const naming = (policyName, ...ruleNames) => ({ exceptions: [{ policyName, ruleNames }] });
const any = (resources, user = {}) => ({ match: { any: [{ resources, ...user }] }, background: false });
const equal = (key, value) => ({ key, operator: 'Equals', value });
const NAMESPACE = object('Namespace', 'team', { metadata: { labels: { tier: 'a' } } });

describe.each([false, true])('with slow lookups: %s', (slow) => {
  test.each([
    [{}, 'skip'],
    [naming('policy', 'other', 'ru*'), 'skip'],
    [naming('policy', 'other'), 'fail'],
    [naming('pol*', '*'), 'fail'],
    [{ match: {} }, 'fail'],
    [any({}), 'fail'],
    [any({ names: ['w*'], namespaces: ['team'] }), 'skip'],
    [any({ names: ['db'] }), 'fail'],
    [any({ operations: ['DELETE'] }), 'skip'],
    [any({ namespaceSelector: { matchLabels: { tier: 'a' } } }), 'skip'],
    [any({ namespaceSelector: { matchLabels: { tier: 'b' } } }), 'fail'],
    [any({}, { subjects: [{ kind: 'User', name: 'ada' }] }), 'skip'],
    [any({}, { subjects: [{ kind: 'User', name: 'bob' }] }), 'fail'],
    [any({}, { clusterRoles: ['admin'] }), 'fail'],
    [{ match: { all: [{ resources: { kinds: ['Pod'] } }, { resources: { names: ['db'] } }] } }, 'fail'],
    [{ conditions: { any: [], all: [equal('{{ colour }}', 'red')] } }, 'skip'],
    [{ conditions: { any: [equal('{{ request.name }}', 'db')] } }, 'fail'],
    [{ conditions: { all: [equal('{{ request.object.absent }}', 'a')] } }, 'fail'],
    [{ podSecurity: [{ controlName: 'Sysctls' }] }, 'skip'],
  ])('the exception %j leaves the rule at: %s', async (spec, status) => {
    const options = { exceptions: [exceptionOf(spec)], lookups: cluster([NAMESPACE], { slow }) };
    expect(await review(candidateOf(denying), options)).toMatchObject([{ status }]);
  });
});

test('names a namespaced policy with its namespace, and a made rule by its own name', () => {
  const { policy, rules } = candidateOf({ validate: { pattern: { spec: {} } } }, { namespace: 'team' });
  const covered = (...names) =>
    rules.filter((rule) => exceptionOf(naming(...names)).covers(policy.ref, rule)).map(({ name }) => name);
  expect(covered('policy', '*')).toEqual([]);
  expect(covered('team/policy', 'rule')).toEqual(['rule']);
  expect(covered('team/policy', 'autogen-*')).toEqual(['autogen-rule', 'autogen-cronjob-rule']);
});

test('excuses no user where nobody asked', () => {
  const exceptions = [exceptionOf(any({ kinds: ['Pod'] }, { subjects: [{ kind: 'User', name: '*' }] }))];
  expect(review(candidateOf(denying), { trigger: POD, request: null, exceptions })).toMatchObject([{ status: 'fail' }]);
});

test('says when it needs the roles of the user', () => {
  const conditions = { all: [equal('{{ request.roles }}', [])] };
  const specs = [{}, any({}, { roles: ['team:admin'] }), { conditions }];
  expect(specs.map((spec) => exceptionOf(spec).readsRoles)).toEqual([false, true, true]);
});

test.each([
  [naming('', 'rule'), 'spec.exceptions[0].policyName', 'An exception requires a policy name'],
  [{ match: { any: [{}], all: [{}] } }, 'spec.match', "Can't specify any and all together"],
  [{ match: { any: [{ clusterRoles: ['a'] }] } }, 'spec.match.any[0].clusterRoles', 'Usage of user info is forbidden'],
  [{ match: { resources: {} } }, 'spec.match.resources', 'unknown field'],
  [{ conditions: { all: [{ key: 1, operator: 'In', value: [] }] } }, 'spec.conditions.all[0].operator', 'AnyIn'],
  [{ conditions: { all: [equal('{{ a[ }}', 1)] } }, 'spec.conditions.all[0].key', 'invalid JMESPath'],
  [{ podSecurity: [{ controlName: 'Host Ports' }] }, 'spec.podSecurity[0].controlName', 'images must be specified'],
])('refuses %j', (spec, path, message) => {
  expect(compileException(rawException(spec))).toEqual({
    ok: false,
    problems: [{ path, message: expect.stringContaining(message) }],
  });
});

test('refuses what is no object, or nests too deep, and never throws', () => {
  const key = Array.from({ length: 50_000 }).reduce((inner) => [inner], 1);
  const deep = rawException({ conditions: { all: [{ key, operator: 'Equals', value: 1 }] } });
  expect(compileException(deep).problems[0].message).toContain('levels deep');
  expect(compileException({ kind: 'PolicyException' }).problems[0].message).toContain('apiVersion');
});
