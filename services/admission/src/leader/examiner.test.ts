import { installNames } from '@reeve/install';
import { toStoredPolicy } from '@reeve/policies';
import { expect, test, vi } from 'vitest';
import { Examiner } from './examiner.ts';
import { arrange } from './room.ts';
import { acceptedKeys, NO_KEYS } from './webhook-keys.ts';

const settings = { webhookTimeout: 10 };
const names = installNames({ installName: 'reeve' });
const registration = { names, authority: 'c'.repeat(40_000), settings, selectors: {}, conditions: [] };
const CONFIG_MAP = { group: '', version: 'v1', kind: 'ConfigMap', plural: 'configmaps', namespaced: true };
const matchConditions = [{ name: 'odd', expression: 'object.metadata.labels.odd == "yes"' }];
const away = () => Promise.reject(new Error('connection refused'));

function examine(policy, { select = async () => [{ ...CONFIG_MAP, subresources: [] }], ...more } = {}) {
  const options = { discovery: { select }, settings, objectionTo: async () => undefined, ...more };
  return new Examiner(options).examine(policy, registration);
}

function celPolicy(metadata, more = {}, resources = ['configmaps']) {
  const resourceRules = [{ apiGroups: ['*'], apiVersions: ['*'], resources, operations: ['CREATE'] }];
  const spec = { matchConstraints: { resourceRules }, validations: [{ expression: 'true' }], ...more };
  const kind = `${metadata.namespace ? 'Namespaced' : ''}ValidatingPolicy`;
  return toStoredPolicy({ apiVersion: 'policies.kyverno.io/v1', kind, metadata, spec });
}

function classicPolicy(more) {
  const rule = { name: 'r', match: { any: [{ resources: { kinds: ['ConfigMap'] } }] }, validate: { deny: {} } };
  const metadata = { namespace: 'shop', name: 'p' };
  return toStoredPolicy({ apiVersion: 'kyverno.io/v1', kind: 'Policy', metadata, spec: { rules: [rule], ...more } });
}

async function webhooksOf(policy) {
  return arrange([{ policy, ...(await examine(policy)) }], registration).validating;
}

test("a fault in working out a policy's webhook is that policy's obstacle", async () => {
  const policy = celPolicy({ name: 'p' });
  expect(await examine({ ...policy, spec: { ...policy.spec, matchConditions: 7 } })).toEqual({
    demands: [],
    obstacle: expect.stringContaining('its webhook cannot be worked out'),
  });
});

test('examining many policies leaves the process free for reviews in between', async () => {
  const select = vi.fn(async () => [{ ...CONFIG_MAP, subresources: [] }]);
  const examiner = new Examiner({ discovery: { select }, settings, objectionTo: async () => undefined });
  const policies = Array.from({ length: 100 }, () => classicPolicy());
  const begunByNextTurn = new Promise((resolve) => setImmediate(() => resolve(select.mock.calls.length)));
  const examined = await examiner.examineAll(policies, registration);
  expect(examined.map(({ demands }) => demands.length)).toEqual(policies.map(() => 1));
  expect(await begunByNextTurn).toBeLessThan(policies.length);
});

test("the API server's silence takes no policy out of the webhooks", async () => {
  await expect(examine(classicPolicy(), { select: away })).rejects.toThrow('connection refused');
  await expect(examine(celPolicy({ name: 'p' }), { objectionTo: away })).rejects.toThrow('connection refused');
});

test("a namespaced policy's conditions meet no request from outside its namespace", async () => {
  const home = { key: 'kubernetes.io/metadata.name', operator: 'In', values: ['shop'] };
  const [classic] = await webhooksOf(classicPolicy({ webhookConfiguration: { matchConditions } }));
  const [cel] = await webhooksOf(celPolicy({ namespace: 'shop', name: 'p' }, { matchConditions }, ['*']));
  for (const { namespaceSelector } of [classic, cel]) expect(namespaceSelector.matchExpressions).toContainEqual(home);
  expect(cel.rules.map(({ resources, scope }) => `${resources} ${scope}`)).toEqual(['namespaces *', '* Namespaced']);
  const [shared] = await webhooksOf(classicPolicy());
  expect(shared.namespaceSelector.matchExpressions).not.toContainEqual(home);
});

test('when a configuration is full, the newest namespaced policies that need a webhook go without', async () => {
  const at = (second) => new Date(second * 1000).toISOString();
  const crowd = Array.from({ length: 25 }, (_, index) =>
    celPolicy({ namespace: 'shop', name: `p${index}`, creationTimestamp: at(index + 1) }, { matchConditions }),
  );
  const [elder, sharer] = [1, 900].map((second) =>
    celPolicy({ namespace: 'shop', name: `shared${second}`, creationTimestamp: at(second) }),
  );
  const latecomer = celPolicy({ name: 'wide', creationTimestamp: at(901) }, { matchConditions });
  const policies = [...crowd.toReversed(), elder, sharer, latecomer];
  const asked = await Promise.all(policies.map(async (policy) => ({ policy, ...(await examine(policy)) })));
  const { examined, validating } = arrange(asked, registration);
  const left = examined.filter(({ obstacle }) => obstacle?.includes('is full')).map(({ policy }) => policy.key);
  expect(left).toEqual(crowd.slice(validating.length - 2).map(({ key }) => key));
  expect(JSON.stringify(validating).length).toBeLessThan(2 ** 20);
  expect(JSON.stringify([...validating, validating[0]]).length).toBeGreaterThan(2 ** 20);
});

test('a key of the ConfigMap that the API server refuses keeps its last value, and the others change', async () => {
  const last = { ...NO_KEYS, webhooks: { objectSelector: { matchLabels: { tier: 'a' } } } };
  const webhooks = { objectSelector: { matchLabels: { tier: 'no spaces' } } };
  const wanted = { webhooks, matchConditions, webhookLabels: { a: 'no spaces' }, webhookAnnotations: { a: 'b' } };
  const objectionTo = async (...sent) => (JSON.stringify(sent).includes('no spaces') ? 'invalid' : undefined);
  const log = { warn: vi.fn() };
  expect(await acceptedKeys(wanted, last, registration, { trials: { objectionTo }, log })).toEqual({
    ...wanted,
    webhooks: last.webhooks,
    webhookLabels: {},
  });
  expect(log.warn.mock.calls.map(([{ key }]) => key)).toEqual(['webhooks', 'webhookLabels']);
});
