import { expect, test } from 'vitest';
import { compiled, named, resultsOf } from '../../test/cel-fixtures.ts';
import { cluster, object, policyOf } from '../../test/fixtures.ts';

const policyWith = (cel, rule = {}, spec = {}) =>
  policyOf({ generate: undefined, validate: { message: 'of the rule', cel }, ...rule }, spec);
const checking = (expression, cel = {}) => ({ expressions: [{ expression }], ...cel });
const PARAMS = {
  paramKind: { apiVersion: 'v1', kind: 'ConfigMap' },
  paramRef: { name: 'limits', namespace: 'shared', parameterNotFoundAction: 'Deny' },
};

test.each([
  ['variables.n0 == 3', 'pass', "Validation rule 'rule' passed."],
  ['variables.n0 == 4', 'fail', 'of the rule'],
  ['object.absent', 'fail', "expression 'object.absent' resulted in error: no such key: absent"],
])('%s gives %s', (expression, status, message) => {
  const policy = policyWith(checking(expression, { variables: named('object.spec.priority') }));
  expect(resultsOf(policy)).toMatchObject([{ status, message }]);
});

test('celPreconditions skip the rule', () => {
  const policy = policyWith(checking('false'), { celPreconditions: named('object.metadata.name == "db"') });
  expect(resultsOf(policy)).toMatchObject([{ status: 'skip', message: 'cel preconditions not met' }]);
});

test("the webhook's matchConditions keep the rule from matching", () => {
  const behind = (name) =>
    policyWith(
      checking('false'),
      {},
      { webhookConfiguration: { matchConditions: named(`object.metadata.name == "${name}"`) } },
    );
  expect([resultsOf(behind('web')).length, resultsOf(behind('db')).length]).toEqual([1, 0]);
});

test('params come from the cluster, but for a Policy only from its own namespace', () => {
  const lookups = cluster([object('ConfigMap', 'shared/limits', { data: { most: '9' } })]);
  const cel = checking('params.data.most == "9"', PARAMS);
  expect(resultsOf(policyWith(cel), { lookups })).toMatchObject([{ status: 'pass' }]);
  expect(resultsOf(policyWith(cel, {}, { namespace: 'team' }), { lookups })).toMatchObject([
    { status: 'error', message: expect.stringContaining('different from policy namespace') },
  ]);
});

test('the authorizer asks about the user, and for a Policy only in its own namespace', () => {
  const asked = [];
  const call = ({ body }) => (asked.push(body.spec), { status: { allowed: true } });
  const options = { lookups: { ...cluster(), call }, request: { operation: 'CREATE', userInfo: { username: 'dev' } } };
  const mayDeleteIn = (namespace) =>
    checking(`authorizer.group("").resource("pods").namespace("${namespace}").check("delete").allowed()`);
  expect(resultsOf(policyWith(mayDeleteIn('team'), {}, { namespace: 'team' }), options)[0].status).toBe('pass');
  expect(resultsOf(policyWith(mayDeleteIn('other'), {}, { namespace: 'team' }), options)[0].status).toBe('fail');
  expect(asked).toMatchObject([
    { user: 'dev', resourceAttributes: { verb: 'delete', resource: 'pods', namespace: 'team' } },
  ]);
});

test.each([
  [checking('params.x'), 'validate.cel.expressions[0].expression'],
  [checking('true', { paramKind: PARAMS.paramKind }), 'cel.paramRef is required'],
  [checking('true', { ...PARAMS, paramRef: { name: 'a' } }), 'parameterNotFoundAction is required'],
  [checking('true', { ...PARAMS, paramRef: { name: 'a', selector: {} } }), 'one of cel.paramRef.name or'],
])('refusal %# names the cause', (cel, message) => {
  expect(() => compiled(policyWith(cel))).toThrow(message);
});
