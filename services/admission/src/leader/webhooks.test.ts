import { installNames } from '@reeve/install';
import { FAMILIES } from '@reeve/webhooks';
import { expect, test } from 'vitest';
import { resourceWebhooks } from './webhooks.ts';

const registration = {
  names: installNames({ installName: 'reeve' }),
  authority: '',
  settings: { webhookTimeout: 10 },
  selectors: {},
  conditions: [],
};
const family = FAMILIES.find(({ prefix }) => prefix === 'nvpol');
const demand = (namespace, name, more?) => ({
  family,
  policy: { ref: { namespace, name }, rules: [] },
  failurePolicy: 'Fail',
  alone: true,
  audience: namespace,
  interests: [],
  rules: [],
  conditions: [],
  ...more,
});

test('names are legal and distinct, whatever the policies are called', () => {
  const long = 'x'.repeat(252);
  const demands = [demand('a-b', 'c'), demand('a', 'b-c'), demand('a', `${long}1`), demand('a', `${long}2`)];
  const names = resourceWebhooks(demands, registration).map(({ name }) => name);
  expect(new Set(names).size).toBe(4);
  expect(Math.max(...names.map(({ length }) => length))).toBe(253);
  expect(resourceWebhooks(demands.toReversed(), registration)).toEqual(resourceWebhooks(demands, registration));
});

test('policies share a webhook only with those that select alike', () => {
  const shared = [
    demand('a', 'p', { alone: false }),
    demand('b', 'q', { alone: false }),
    demand('a', 'r', { alone: false }),
  ];
  expect(
    resourceWebhooks(shared, registration).map(({ name, clientConfig }) => [name, clientConfig.service.path]),
  ).toEqual([
    ['nvpol.validate.reeve.svc-fail-a', '/nvpol/p/r'],
    ['nvpol.validate.reeve.svc-fail-b', '/nvpol/q'],
  ]);
});

test("a policy's selector cannot override the ConfigMap's", () => {
  const selectors = { objectSelector: { matchLabels: { tier: 'a' } } };
  const [{ objectSelector }] = resourceWebhooks(
    [demand('a', 'p', { objectSelector: { matchLabels: { tier: 'b' } } })],
    { ...registration, selectors },
  );
  expect(objectSelector).toEqual({
    matchLabels: { tier: 'b' },
    matchExpressions: [{ key: 'tier', operator: 'In', values: ['a'] }],
  });
});
