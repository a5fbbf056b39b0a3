import { expect, test } from 'vitest';
import { named, resultsOf, rulesFor } from '../../test/cel-fixtures.ts';
import { cluster, object } from '../../test/fixtures.ts';

const native = (kind, name, spec) => ({
  apiVersion: 'admissionregistration.k8s.io/v1',
  kind,
  metadata: { name },
  spec,
});
const policyOf = (spec) =>
  native('ValidatingAdmissionPolicy', 'policy', { matchConstraints: rulesFor(['pods']), ...spec });
const bindingOf = (name, spec) => native('ValidatingAdmissionPolicyBinding', name, { policyName: 'policy', ...spec });

test.each([
  [{ expression: ' false ' }, 'fail', 'failed expression: false'],
  [{ expression: 'false', message: 'fixed', messageExpression: '"made"' }, 'fail', 'made'],
  [{ expression: 'false', message: 'fixed', messageExpression: '"two\\nlines"' }, 'fail', 'fixed'],
  [{ expression: 'false', message: 'fixed', messageExpression: 'object.absent' }, 'fail', 'fixed'],
  [{ expression: 'object.absent' }, 'error', "expression 'object.absent' resulted in error: no such key: absent"],
])('%j is worded as the API server would', (validation, status, message) => {
  expect(resultsOf(policyOf({ validations: [validation] }))).toMatchObject([{ status, message }]);
});

test('matchConditions that do not hold skip it', () => {
  expect(resultsOf(policyOf({ matchConditions: named('false') }))).toMatchObject([{ status: 'skip' }]);
});

test('each binding that names the policy and matches gives a result, with its own actions', () => {
  const bindings = [
    bindingOf('warns', { validationActions: ['Warn'] }),
    bindingOf('elsewhere', { matchResources: { objectSelector: { matchLabels: { app: 'db' } } } }),
    bindingOf('foreign', { policyName: 'another' }),
  ];
  expect(resultsOf(policyOf({ validations: [{ expression: 'false' }] }), { bindings })).toMatchObject([
    { status: 'fail', properties: { binding: 'warns' }, enforcement: { deny: false, warn: true } },
  ]);
});

test.each([
  [{ name: 'high' }, 'pass'],
  [{ name: 'low' }, 'fail'],
  [{ selector: {} }, 'fail'],
  [{ name: 'high', namespace: 'other', parameterNotFoundAction: 'Deny' }, 'error'],
  [{ name: 'absent', parameterNotFoundAction: 'Allow' }, 'pass'],
])('the paramRef %j gives %s', (paramRef, status) => {
  const limit = (name, most) => object('ConfigMap', `team/${name}`, { data: { most } });
  const policy = policyOf({
    paramKind: { apiVersion: 'v1', kind: 'ConfigMap' },
    validations: [{ expression: 'object.spec.priority <= int(params.data.most)' }],
  });
  const lookups = cluster([limit('high', '9'), limit('low', '1')]);
  expect(resultsOf(policy, { lookups, bindings: [bindingOf('b', { paramRef })] })).toMatchObject([{ status }]);
});

test('a policy that reads params.items gets all that the selector finds, at once', () => {
  const policy = policyOf({
    paramKind: { apiVersion: 'v1', kind: 'ConfigMap' },
    validations: [{ expression: 'params.items.map(one, one.metadata.name) == ["a", "b"]' }],
  });
  const lookups = cluster([object('ConfigMap', 'team/a'), object('ConfigMap', 'team/b')]);
  const bindings = [bindingOf('b', { paramRef: { selector: {} } })];
  expect(resultsOf(policy, { lookups, bindings })).toMatchObject([{ status: 'pass' }]);
});
