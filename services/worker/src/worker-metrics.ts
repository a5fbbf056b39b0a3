import type { LiveHolds } from '@reeve/policies';
import type { Metrics } from '@reeve/runtime';
import type { FailureIndex } from './failure-index.ts';
import type { HeldShard } from './shards/held-shard.ts';

/** Gauges of what this worker holds. Shards do not overlap, so their sum over the workers is the whole. */
export function observeWorker(metrics: Metrics, held: ReadonlyMap<number, HeldShard>, failures: FailureIndex): void {
  metrics.gauge('shards_held', 'Shards that this worker holds', [], (gauge) => gauge.set(held.size));
  metrics.gauge('update_requests', 'UpdateRequests in hand, and failing ones, by state', ['state'], (gauge) => {
    for (const state of ['pending', 'processing', 'backoff', 'parked']) gauge.set({ state }, 0);
    for (const actor of [...held.values()].flatMap(({ actors }) => [...actors.values()])) {
      const snapshot = actor.getSnapshot();
      if (snapshot.matches('Pending')) gauge.inc({ state: 'pending' });
      if (snapshot.matches('Processing')) gauge.inc({ state: 'processing' });
    }
    for (const [, { state }] of failures.ofShards((shard) => held.has(shard))) gauge.inc({ state });
  });
}

export function observeHolds(metrics: Metrics, holds: LiveHolds): void {
  metrics.gauge(
    'write_holds',
    "What holds writes now: a `pause`, `unreadable` pauses, or `kyverno`'s Lease",
    ['cause'],
    (gauge) => {
      for (const cause of ['pause', 'unreadable', 'kyverno']) gauge.set({ cause }, 0);
      for (const { cause } of holds.current) gauge.inc({ cause });
    },
  );
}
