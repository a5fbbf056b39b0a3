import { expect, test, vi } from 'vitest';
import { EntryData } from './global-context/entry-data.ts';
import { liveLookups } from './live-lookups.ts';
import { ObjectCache } from './object-cache.ts';
import { SecretValues } from './secret-values.ts';

const SHOP = { apiVersion: 'v1', kind: 'Namespace', name: 'shop' };
const never = () => new Promise(() => undefined);

test('a Namespace is read once until the watch has it, and then needs no promise', async () => {
  const get = vi.fn(async () => ({ metadata: { name: 'shop' } }));
  const sinks = [];
  const sources = { kube: { get }, cache: new ObjectCache((_, sink) => sinks.push(sink)) };
  const early = liveLookups(sources);
  await Promise.all([early.get(SHOP), early.get(SHOP)]);
  sinks[0].put({ metadata: { name: 'shop', labels: { a: 'b' }, managedFields: [] } });
  expect(liveLookups(sources).get(SHOP)).toEqual({ metadata: { name: 'shop', labels: { a: 'b' } } });
  expect([get.mock.calls.length, sinks.length]).toEqual([1, 1]);
});

test("past the deadline, the API server's silence is a failure and a service's is the rule's problem", async () => {
  const within = vi.fn(() => ({ get: never }));
  const lookups = liveLookups({ kube: { within }, http: never }, { withinMs: 1 });
  await expect(lookups.get(SHOP)).rejects.toThrow('not answered in time');
  expect(within.mock.lastCall[0].signal.aborted).toBe(true);
  expect(await lookups.http({ method: 'GET', url: 'http://service' })).toEqual({
    problem: 'a lookup was not answered in time',
  });
});

test('a GlobalContextEntry that is not kept is loaded once, with its projections', async () => {
  const spec = { apiCall: { urlPath: '/numbers' }, projections: [{ name: 'total', jmesPath: 'sum(@)' }] };
  const entry = { apiVersion: 'kyverno.io/v2', kind: 'GlobalContextEntry', metadata: { name: 'numbers' }, spec };
  const send = vi.fn(async () => [1, 2]);
  const lookups = liveLookups({ kube: { get: async ({ name }) => (name === 'numbers' ? entry : undefined), send } });
  const questions = [['numbers'], ['numbers', 'total'], ['numbers', 'other'], ['absent']];
  expect(await Promise.all(questions.map((each) => lookups.globalEntry(...each)))).toEqual([
    [1, 2],
    3,
    undefined,
    undefined,
  ]);
  expect(send).toHaveBeenCalledOnce();
});

test("a Secret's value is known when it is read through a GlobalContextEntry's projection", () => {
  const entry = new EntryData('tokens', new Map([['first', { evaluate: ([{ data }]) => atob(data.key) }]]));
  entry.set(() => [{ kind: 'Secret', data: { key: btoa('hunter2') } }]);
  const secrets = new SecretValues();
  const lookups = liveLookups({ globalEntries: new Map([['tokens', entry]]) }, { secrets });
  expect(secrets.redact(`is ${lookups.globalEntry('tokens', 'first')}`)).toBe('is [secret]');
});
