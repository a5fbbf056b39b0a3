import { parseConfiguration } from '@reeve/configuration';
import { PolicyCache, PolicyMeters } from '@reeve/policies';
import { Metrics } from '@reeve/runtime';
import { expect, test, vi } from 'vitest';
import { routeOf } from '../routes.ts';
import { ResourceReview } from './resource-review.ts';

const match = { any: [{ resources: { kinds: ['ConfigMap'] } }] };
const context = [{ name: 'found', apiCall: { urlPath: '/api/v1/namespaces/shop/secrets/token' } }];
const needs = (value, failureAction = 'Enforce') => ({ validate: { failureAction, pattern: { data: { value } } } });
const sets = (data) => ({ mutate: { patchStrategicMerge: { data } } });
const unreachable = () => Promise.reject(new Error('connection refused'));

function review(path, rules, { spec, send, config = {}, ...more } = {}) {
  const policies = new PolicyCache();
  policies.sources[0].sink.put({
    apiVersion: 'kyverno.io/v1',
    kind: 'ClusterPolicy',
    metadata: { name: 'p' },
    spec: { ...spec, rules: rules.map((rule, index) => ({ name: `r${index}`, match, ...rule })) },
  });
  const feed = { publish: vi.fn() };
  const meters = new PolicyMeters(policies, { metrics: new Metrics('x'), lifetime: new AbortController() });
  const sources = {
    policies,
    meters,
    feed,
    kube: {},
    configuration: { current: parseConfiguration(config) },
    lookups: { kube: { within: () => ({ send }) } },
    ...more,
  };
  const request = {
    operation: 'CREATE',
    kind: { group: '', version: 'v1', kind: 'ConfigMap' },
    resource: { group: '', version: 'v1', resource: 'configmaps' },
    namespace: 'shop',
    name: 'a',
    userInfo: { username: 'ada' },
    object: { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'a' }, data: { value: 'x' } },
  };
  return { answer: new ResourceReview(routeOf(path), sources).review(request, 60_000), feed };
}

test('without lookups the answer is no promise, and an excluded user passes', () => {
  expect(review('/validate/fail', [needs('y')]).answer).toMatchObject({ allowed: false });
  expect(review('/validate/ignore', [needs('y')]).answer).toEqual({ allowed: true });
  expect(review('/validate/fail', [needs('y')], { config: { excludeUsernames: 'a*' } }).answer).toEqual({
    allowed: true,
  });
});

test('a failed lookup is the error of its own rule, which failurePolicy weighs', async () => {
  const broken = { context, ...needs('{{ found.a }}') };
  const { status } = await review('/validate/fail', [broken, needs('y')], { send: unreachable }).answer;
  expect(status.message).toMatch(/r0: connection refused\n {2}r1: .*failed at path \/data\/value/);
  for (const ignoring of [{ spec: { failurePolicy: 'Ignore' } }, { forceFailurePolicyIgnore: true }]) {
    expect(await review('/validate/ignore', [broken], { send: unreachable, ...ignoring }).answer).toEqual({
      allowed: true,
      warnings: ['policy p.r0: connection refused'],
    });
  }
});

test('the answer does not wait for an audit, whose result follows', async () => {
  const { answer, feed } = review('/validate/fail', [{ context, ...needs('{{ found.a }}', 'Audit') }], {
    send: async () => ({ a: 'y' }),
  });
  expect(answer).toEqual({ allowed: true });
  await vi.waitFor(() =>
    expect(feed.publish.mock.lastCall).toMatchObject([{ blocked: false, results: [{ status: 'fail' }] }]),
  );
});

test('a message of several lines warns on one, beside a denial too', () => {
  const warns = { validate: { failureAction: 'Audit', message: 'Set an owner.\r\n\tAsk the team.\n', deny: {} } };
  for (const rules of [[warns], [warns, needs('y')]]) {
    const { answer } = review('/validate/fail', rules, { spec: { emitWarning: true } });
    expect(answer.warnings).toEqual(['policy p.r0: Set an owner. Ask the team.']);
  }
});

test('a denial hides the value of a Secret that was looked up', async () => {
  const validate = { failureAction: 'Enforce', message: 'is not {{ base64_decode(found.data.key) }}', deny: {} };
  const send = async () => ({ kind: 'Secret', data: { key: btoa('hunter2') } });
  const { status } = await review('/validate/fail', [{ context, validate }], { send }).answer;
  expect(status.message).toContain('is not [secret]');
});

test('a mutation whose lookup fails refuses the request, or under Ignore leaves the others their patch', async () => {
  const rules = [{ context, ...sets({ a: '{{ found.a }}' }) }, sets({ b: '1' })];
  expect((await review('/mutate/fail', rules, { send: unreachable }).answer).status.message).toBe(
    'mutation policy p error: failed to apply policy p rules [r0: connection refused]',
  );
  const { patch, warnings } = await review('/mutate/ignore', rules, {
    send: unreachable,
    spec: { failurePolicy: 'Ignore' },
  }).answer;
  expect([JSON.parse(atob(patch)), warnings]).toEqual([
    [{ op: 'add', path: '/data/b', value: '1' }],
    ['policy p.r0: connection refused'],
  ]);
});
