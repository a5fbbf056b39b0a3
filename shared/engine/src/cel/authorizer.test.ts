import { toJson } from '@reeve/cel';
import { expect, test } from 'vitest';
import { celInputOf } from '../../test/cel-fixtures.ts';
import { cluster, POD } from '../../test/fixtures.ts';
import { admissionEnvironment } from './environments.ts';
import { Scope } from './scope.ts';

const ADA = { username: 'ada', groups: ['dev'] };
const PODS = "authorizer.group('').resource('pods')";

function ask(source, { answer = () => ({ status: { allowed: true } }), userInfo = ADA, home = undefined } = {}) {
  const problems = [];
  const scope = Scope.root(admissionEnvironment(false), problems, home);
  const expression = scope.expression(source);
  expect(problems).toEqual([]);
  const reviews = [];
  const lookups = { ...cluster(), call: ({ body }) => (reviews.push(body.spec), answer()) };
  const input = celInputOf(POD, { operation: 'CREATE', userInfo });
  return { value: scope.run(input, lookups, (activation) => toJson(expression(activation))), reviews };
}

const asAda = (attributes) => ({ user: 'ada', groups: ['dev'], ...attributes });
const onPods = (attributes) => ({ resourceAttributes: { verb: 'get', group: '', resource: 'pods', ...attributes } });

test.each([
  [`${PODS}.subresource('log').name('a')`, asAda(onPods({ subresource: 'log', name: 'a' }))],
  [`${PODS}.labelSelector('a=b')`, asAda(onPods({ labelSelector: { rawSelector: 'a=b' } }))],
  ['authorizer.requestResource', asAda(onPods({ subresource: '', namespace: 'team', name: 'web' }))],
  ["authorizer.path('/healthz')", asAda({ nonResourceAttributes: { verb: 'get', path: '/healthz' } })],
  [
    "authorizer.serviceAccount('ci', 'bot').group('').resource('pods')",
    {
      user: 'system:serviceaccount:ci:bot',
      groups: ['system:serviceaccounts', 'system:serviceaccounts:ci'],
      ...onPods({}),
    },
  ],
])('%s becomes a SubjectAccessReview', (check, review) => {
  expect(ask(`${check}.check('get').allowed()`)).toEqual({ value: true, reviews: [review] });
});

test('a decision has the reason and the error of the review', async () => {
  const answer = async () => ({ status: { allowed: false, reason: 'no role', evaluationError: 'webhook down' } });
  const source = `cel.bind(d, ${PODS}.check('get'), [d.allowed(), d.reason(), d.errored(), d.error()])`;
  expect(await ask(source, { answer }).value).toEqual([false, 'no role', true, 'webhook down']);
});

test('nobody is allowed nothing, without a review', () => {
  expect(ask(`${PODS}.check('get').allowed()`, { userInfo: {} })).toEqual({ value: false, reviews: [] });
});

test('a review that fails is not absorbed', async () => {
  const answer = () => Promise.reject(new Error('unreachable'));
  await expect(ask(`${PODS}.check('get').allowed() || true`, { answer }).value).rejects.toThrow('unreachable');
});

test('a namespaced policy checks access in its own namespace only', () => {
  const allowed = (check) => ask(`${check}.check('get').allowed()`, { home: 'team' }).value;
  expect(allowed(`${PODS}.namespace('team')`)).toBe(true);
  for (const check of [`${PODS}.namespace('other')`, PODS, "authorizer.path('/')"]) {
    expect(() => allowed(check)).toThrow('only in its namespace "team"');
  }
});

test.each([
  ["authorizer.serviceAccount('ci', 'a:b').path('/').check('get').allowed()", 'Invalid service account name'],
  ["authorizer.group('').resource(' ').check('get').allowed()", 'resource must not be empty'],
  [`['get', 'list', 'watch'].all(verb, ${PODS}.check(verb).allowed())`, 'cost limit exceeded'],
])('%s fails', (source, message) => expect(() => ask(source)).toThrow(message));
