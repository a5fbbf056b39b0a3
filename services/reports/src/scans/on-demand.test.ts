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
