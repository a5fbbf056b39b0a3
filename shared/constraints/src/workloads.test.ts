import { expect, test } from 'vitest';
import { Workloads } from './index.ts';

function watched(capacity) {
  const workloads = new Workloads(capacity);
  const told = [];
  workloads.subscribe((namespace) => told.push(namespace), new AbortController().signal);
  const put = (kind, metadata, spec?) => {
    const { query, sink } = workloads.feeds.find((feed) => feed.query.kind === kind);
    sink.put({ apiVersion: query.apiVersion, kind, metadata: { namespace: 'shop', ...metadata }, spec });
  };
  return { workloads, told, put, names: () => workloads.inNamespace('shop').map(({ name }) => name) };
}

test("keeps a workload's Pod labels, and tells of a change only to what it keeps", () => {
  const { workloads, told, put } = watched(10);
  const spec = (app, schedule) => ({
    schedule,
    jobTemplate: { spec: { template: { metadata: { labels: { app } } } } },
  });
  put('CronJob', { name: 'nightly' }, spec('a', '@daily'));
  put('CronJob', { name: 'nightly' }, spec('a', '@hourly'));
  put('CronJob', { name: 'nightly' }, spec('b', '@hourly'));
  expect(told).toEqual(['shop', 'shop']);
  expect(workloads.find('shop', 'cronjob/nightly').podLabels).toEqual({ app: 'b' });
  expect(workloads.find('shop', 'Job/nightly')).toBeUndefined();
});

test('forgets a Pod that a controller adopts', () => {
  const { put, names } = watched(10);
  put('Pod', { name: 'stray' });
  expect(names()).toEqual(['stray']);
  put('Pod', {
    name: 'stray',
    ownerReferences: [{ apiVersion: 'apps/v1', kind: 'ReplicaSet', name: 'web', controller: true }],
  });
  expect(names()).toEqual([]);
});

test('takes no more than its capacity, and still follows those that it has', () => {
  const { workloads, put, names } = watched(2);
  for (const name of ['a', 'b', 'c']) put('Pod', { name });
  put('Pod', { name: 'a', labels: { new: 'yes' } });
  expect([names(), workloads.overflowed, workloads.find('shop', 'a').labels]).toEqual([
    ['a', 'b'],
    true,
    { new: 'yes' },
  ]);
});

test.each([
  ['web', 'Deployment'],
  ['deploy/web', 'Deployment'],
  ['deployments/web', 'Deployment'],
  ['deployment.apps/web', 'Deployment'],
  ['po/web', 'Pod'],
  ['sts/web', undefined],
])('takes %s for the %s, as kubectl would', (text, kind) => {
  const { workloads, put } = watched(10);
  for (const each of ['Pod', 'Deployment']) put(each, { name: 'web' });
  expect(workloads.find('shop', text)?.kind).toBe(kind);
});
