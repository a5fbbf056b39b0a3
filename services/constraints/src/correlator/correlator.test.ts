import { expect, test, vi } from 'vitest';
import { constraint, scene } from '../scene.test-support.ts';
import { Correlator } from './correlator.ts';
import { sightingsInDenial, sightingsInEvent } from './sighting.ts';

const { index, put } = scene();
for (const each of [constraint('a', 'compute'), constraint('b', 'compute'), constraint(undefined, 'labels')]) put(each);

const event = (namespace, name, more = {}) => ({
  metadata: { namespace },
  message: 'Error creating: pods "x" is forbidden: exceeded quota: compute, requested: pods=1',
  involvedObject: { apiVersion: 'apps/v1', kind: 'ReplicaSet', namespace, name },
  lastTimestamp: new Date().toISOString(),
  ...more,
});

test("an Event speaks only of its own namespace, and of that namespace's constraints", () => {
  expect(sightingsInEvent(event('b', 'web'), index)).toMatchObject([{ constraint: { uid: 'uid-b-compute' } }]);
  expect(sightingsInEvent({ ...event('b', 'web'), metadata: { namespace: 'a' } }, index)).toEqual([]);
  expect(sightingsInEvent(event('a', '../web'), index)).toEqual([]);
  expect(sightingsInEvent(event('a', 'web', { message: 'Back-off pulling image' }), index)).toEqual([]);
});

test('a denied Pod stands for its controller, or else for all the Pods of its generateName', () => {
  const denial = {
    operation: 'CREATE',
    subject: { apiVersion: 'v1', kind: 'Pod', namespace: 'a', name: 'try-x2k', generateName: 'try-' },
    causes: [{ policy: { uid: 'uid-undefined-labels' }, rule: '', message: 'no' }],
  };
  const owner = { apiVersion: 'batch/v1', kind: 'Job', name: 'try' };
  expect(sightingsInDenial(denial, index)).toMatchObject([{ object: { kind: 'Pod', name: 'try' }, isStored: false }]);
  expect(sightingsInDenial({ ...denial, owner }, index)).toMatchObject([{ object: owner, isStored: true }]);
  expect(sightingsInDenial({ ...denial, subject: { ...denial.subject, kind: 'Event' } }, index)).toEqual([]);
});

test('a flood in one namespace is cut off and takes turns with the others; repeats and old Events take no place', async () => {
  const told = [];
  let dropped = 0;
  const correlator = new Correlator({
    topOwnerOf: async (start) => start,
    notify: async ({ workload }) => told.push(workload.name),
    onDropped: () => dropped++,
    log: console,
  });
  const events = [
    event('b', 'old', { lastTimestamp: new Date(Date.now() - 3_000_000).toISOString() }),
    ...Array.from({ length: 206 }, (_, at) => event('a', `flood-${at >> 1}`)),
    event('b', 'quiet'),
  ];
  for (const each of events) correlator.add(sightingsInEvent(each, index)[0]);
  const stop = new AbortController();
  const running = correlator.run(stop.signal);
  await vi.waitFor(() => expect(told).toHaveLength(101));
  stop.abort();
  await running;
  expect([told.slice(0, 3), dropped]).toEqual([['flood-0', 'quiet', 'flood-1'], 6]);
});

test('of a huge Event, neither the reference nor the whole message is kept', async () => {
  const huge = 'x'.repeat(100_000);
  const { involvedObject, message } = event('a', 'web');
  expect(sightingsInEvent(event('a', 'web', { involvedObject: { ...involvedObject, uid: huge } }), index)).toEqual([]);
  const stop = new AbortController();
  const reasons = [];
  const notify = async ({ reason }) => stop.abort(reasons.push(reason));
  const correlator = new Correlator({ topOwnerOf: async (start) => start, notify, log: console });
  correlator.add(sightingsInEvent(event('a', 'web', { message: message + huge }), index)[0]);
  await correlator.run(stop.signal);
  expect(reasons.map(({ length }) => length)).toEqual([2_048]);
});
