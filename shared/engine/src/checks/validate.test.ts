import { expect, test } from 'vitest';
import { policyOf } from '../../test/fixtures.ts';
import { compilePolicy } from '../index.ts';

const overriding = (audited, enforced) => ({
  deny: {},
  failureActionOverrides: [
    { action: 'Audit', namespaces: [audited] },
    { action: 'Enforce', namespaces: [enforced] },
  ],
});
const excluding = (exclusion) => ({ podSecurity: { level: 'baseline', exclude: [exclusion] } });
const EXCLUSION = '.podSecurity.exclude[0]';
const CLASH = '.failureActionOverrides[1].namespaces';

test.each([
  [{ message: 'no' }, '', 'one of pattern, anyPattern, deny, foreach, cel must be specified'],
  [{ pattern: {}, deny: {} }, '', 'only one of pattern, anyPattern, deny, foreach, cel can be specified'],
  [{ assert: { object: {} } }, '.assert', 'has no effect'],
  [{ manifests: { attestors: [{}] } }, '.manifests', 'not supported'],
  [{ deny: {}, failureAction: 'enforce' }, '.failureAction', 'Enforce'],
  [{ anyPattern: {} }, '.anyPattern', 'expect array'],
  [{ pattern: { spec: { '+(a)': 1 } } }, '.pattern.spec.+(a)', 'unsupported anchor +(a)'],
  [{ anyPattern: [{ '^(a)': {} }] }, '.anyPattern[0].^(a)', 'should have value of type list'],
  [{ pattern: { '^(a)': [] } }, '.pattern.^(a)', 'should have at least one value'],
  [{ pattern: { metadata: { labels: { a: true } } } }, '.pattern', 'supports only string values'],
  [{ pattern: { metadata: { labels: { 'X(a)': null } } } }, '.pattern', 'supports only string values'],
  [{ pattern: { a: '{{ request.[ }}' } }, '.pattern.a', 'invalid JMESPath'],
  [{ deny: { conditions: { all: [{ key: 1, operator: 'Equals' }] } } }, '.deny.conditions.all[0]', 'is missing'],
  [{ foreach: [{ deny: {} }] }, '.foreach[0].list', 'foreach.list is required'],
  [{ foreach: [{ list: 'request.a', foreach: [{ list: 'element' }] }] }, '.foreach[0].foreach[0]', 'must be specified'],
  [overriding('a', 'a'), CLASH, 'conflicting namespaces found'],
  [overriding('a*', 'ab'), CLASH, "wildcard pattern 'a*' matches with namespace 'ab'"],
  [overriding('ab*', 'a*'), CLASH, "wildcard pattern 'a*' conflicts with the pattern 'ab*'"],
  [{ deny: {}, failureActionOverrides: [{}] }, '.failureActionOverrides[0].action', 'invalid action'],
  [excluding({ controlName: 'Capabilities' }), `${EXCLUSION}.controlName`, 'images must be specified'],
  [excluding({ controlName: 'Sysctls', images: ['*'] }), `${EXCLUSION}.controlName`, 'images must not be specified'],
  [excluding({ controlName: 'Volume Types' }), `${EXCLUSION}.controlName`, 'Invalid control name defined at the given'],
  [excluding({ controlName: 'Seccomp', restrictedField: 'a' }), `${EXCLUSION}.values`, 'values is required'],
  [excluding({ controlName: 'Seccomp', values: ['a'] }), `${EXCLUSION}.restrictedField`, 'restrictedField is required'],
])('refuses %j', (validate, path, message) => {
  expect(compilePolicy(policyOf({ validate }))).toMatchObject({
    ok: false,
    problems: [{ path: `spec.rules[0].validate${path}`, message: expect.stringContaining(message) }],
  });
});

test.each([[overriding('a*', 'b*')], [excluding({ controlName: 'Seccomp' })]])('accepts %j', (validate) => {
  expect(compilePolicy(policyOf({ validate })).problems).toBeUndefined();
});
