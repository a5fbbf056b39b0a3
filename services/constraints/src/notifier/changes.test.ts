import { expect, test, vi } from 'vitest';
import { constraint, scene } from '../scene.test-support.ts';
import { Changes } from './changes.ts';

/** Makes the changes ten seconds ago, and gives what a leader then tells. */
async function toldAfter(act, agoMs = 10_000) {
  const place = scene();
  const changes = new Changes({ ...place, onDropped() {} });
  const stop = new AbortController();
  place.index.subscribe((change) => changes.note(change), stop.signal);
  const startedAt = Date.now();
  const now = vi.spyOn(Date, 'now').mockReturnValue(startedAt - agoMs);
  act(place);
  now.mockReturnValue(startedAt - 10_000);
  place.put(constraint('b', 'end'));
  now.mockRestore();
  const told = [];
  const notify = async ({ occasion, namespace, constraint: { name } }) => {
    if (name === 'end') stop.abort();
    else told.push(`${name} ${occasion} in ${namespace || 'the cluster'}`);
    return false;
  };
  await changes.tell(notify, stop.signal).catch(() => undefined);
  return told;
}

const QUOTA = constraint('a', 'compute');

test('a listing and a new status are no news, and an edit is', async () => {
  const churn = ({ put }) => (put(QUOTA, true), put({ ...QUOTA, severity: 'Critical' }));
  expect(await toldAfter(churn)).toEqual([]);
  expect(await toldAfter((place) => (churn(place), place.put({ ...QUOTA, revision: '2' })))).toEqual([
    'compute Changed in a',
  ]);
});

test('quick edits are one change, and what came and went is none', async () => {
  expect(await toldAfter(({ put }) => (put(QUOTA), put({ ...QUOTA, revision: '2' })))).toEqual(['compute Added in a']);
  expect(await toldAfter(({ put, index }) => (put(QUOTA), index.replace(QUOTA.source, [])))).toEqual([]);
});

test('a removal is told, unless the namespace went too', async () => {
  const removal = ({ put, index }) => (put(QUOTA, true), index.replace(QUOTA.source, []));
  expect(await toldAfter(removal)).toEqual(['compute Removed in a']);
  expect(await toldAfter((place) => (removal(place), place.index.setNamespace('a', undefined)))).toEqual([]);
});

test('a cluster policy is told once for all its rules, and in the namespaces where it affects a workload', async () => {
  const policy = constraint(undefined, 'labels');
  const rules = [
    { ...policy, uid: 'p/mild', name: 'labels/mild' },
    { ...policy, uid: 'p/strict', name: 'labels/strict', severity: 'Critical' },
  ];
  const told = await toldAfter(({ index, workloads }) => {
    workloads.feeds[0].sink.put({
      apiVersion: 'apps/v1',
      kind: 'Deployment',
      metadata: { namespace: 'b', name: 'web' },
    });
    index.replace(policy.source, rules);
  });
  expect(told).toEqual(['labels/strict Added in the cluster', 'labels/strict Added in b']);
});

test('a standby that takes over does not tell old news', async () => {
  expect(await toldAfter(({ put }) => put(QUOTA), 600_000)).toEqual([]);
});
