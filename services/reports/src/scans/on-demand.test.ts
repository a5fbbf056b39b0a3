import { randomUUID } from 'node:crypto';
import { Lifetime } from '@reeve/runtime';
import { expect, onTestFinished, test, vi } from 'vitest';
import { serveScanRequests } from './on-demand.ts';

test('a shard that moves during a scan is not claimed as scanned', async () => {
  const [lifetime, announced, listeners] = [new Lifetime(), [], []];
  onTestFinished(() => lifetime.end());
  let shards = [0, 1];
  const scan = {
    sink: { synced: true, entries: new Map([['/a', { uid: 'a', namespace: '' }]]) },
    planOf: () => ({ steps: [{}] }),
    schedule: (_sighting, _forced, listener) => listeners.push(listener),
  };
  const bus = {
    listen: (_subject, receive) => receive(JSON.stringify({ format: 1, id: randomUUID() })),
    announce: (_subject, progress) => announced.push(structuredClone(progress)),
  };
  serveScanRequests(
    { bus, scanner: { scans: [scan] }, catalogue: { is: () => true }, holds: () => true, shards: () => shards },
    { lifetime },
  );
  expect(announced).toMatchObject([{ finished: false, shards: [0, 1] }]);
  shards = [1, 2];
  listeners[0]({ findings: [] });
  await vi.waitFor(() => expect(announced.at(-1)).toMatchObject({ finished: true, shards: [1] }), 4_000);
});

/** The last that one replica says of a scan whose resources are heard of at once. */
function progressOf(request, scans, current) {
  const [lifetime, announced] = [new Lifetime(), []];
  onTestFinished(() => lifetime.end());
  const bus = {
    listen: (_subject, receive) => receive(JSON.stringify({ format: 1, id: randomUUID(), ...request })),
    announce: (_subject, progress) => announced.push(progress),
  };
  const catalogue = { is: () => true, current };
  serveScanRequests({ bus, scanner: { scans }, catalogue, holds: () => true, shards: () => [0] }, { lifetime });
  return announced.at(-1);
}

test('a problem that many resources share crowds out no other', () => {
  const failing = (problem) => ({
    sink: { synced: true, entries: new Map(Array.from({ length: 30 }, (_, uid) => [uid, { uid, namespace: '' }])) },
    planOf: () => ({ steps: [{}] }),
    schedule: (_sighting, _forced, listener) => listener({ problem }),
  });
  expect(progressOf({}, [failing('Pod: away'), failing('Job: away')]).problems).toEqual(['Pod: away', 'Job: away']);
});

test.each([
  ['team/stamp', 'scans run no rule of Policy team/stamp'],
  ['stamp', 'there is no policy stamp'],
])('a scan for %s is told: %s', (policy, refusal) => {
  const stored = [{ ref: { kind: 'Policy', namespace: 'team', name: 'stamp' } }];
  expect(progressOf({ policy }, [], { scanned: [], stored }).refusal).toContain(refusal);
});
