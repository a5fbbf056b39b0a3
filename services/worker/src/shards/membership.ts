import type { InstallNames } from '@reeve/install';
import type { KubeClient, LeaseLock } from '@reeve/kube';
import { startShardLease, type ShardLeaseActor, type Watcher } from '@reeve/machines';
import { messageOf, repeat, type Lifetime, type Logger } from '@reeve/runtime';
import { waitFor } from 'xstate';
import { assignShards } from './assignment.ts';
import { HeldShard, type ShardOptions } from './held-shard.ts';
import { Roster } from './roster.ts';
import { ShardLeases } from './shard-leases.ts';

export interface MembershipOptions {
  kube: KubeClient;
  watch: Watcher;
  names: InstallNames;
  shardOptions: ShardOptions;
  /** Kept up to date with the shards that this worker holds. */
  held: Map<number, HeldShard>;
  log: Logger;
}

const EXPIRY_CHECK_MS = 250;

/** Takes this worker's share of the shards, for as long as it holds its Lease. */
export function joinWorkers(term: Lifetime, lock: LeaseLock, options: MembershipOptions): void {
  const { kube, names, shardOptions, held, log } = options;
  const { signal } = term;
  const { shards } = shardOptions.store;
  const leases = new ShardLeases(kube, names, lock.identity);
  const onError = (error: unknown): void => log.warn({ problem: messageOf(error) }, "trouble with the shards' Leases");

  const holdShard = (shard: number): ShardLeaseActor =>
    startShardLease({
      claim: (abort) => leases.claim(shard, abort),
      release: (abort) => leases.release(shard, abort),
      open() {
        held.set(shard, new HeldShard(shard, shardOptions));
        log.info({ shard }, 'holding a shard');
      },
      async drain() {
        const draining = held.get(shard);
        await draining?.drain();
        if (held.get(shard) === draining) held.delete(shard);
        log.info({ shard }, 'handing over a shard');
      },
      abandon() {
        held.get(shard)?.abandon();
        held.delete(shard);
      },
      onError,
    });
  const actors = Array.from({ length: shards }, (_, shard) => holdShard(shard));

  const roster = new Roster(kube.within({ signal }), names.namespace, () => {
    if (signal.aborted) return;
    const holders = assignShards(shards, roster.workers());
    for (const [shard, actor] of actors.entries()) {
      actor.send({ type: holders[shard] === lock.identity ? 'ASSIGNED' : 'UNASSIGNED' });
      actor.send({ type: 'LEASE_CHANGED' });
    }
  });
  options.watch(roster.query, roster.sink, { signal });
  void repeat(() => roster.removeExpired(), EXPIRY_CHECK_MS, { signal, onError });

  term.onEnd(async () => {
    // A worker that is stopping has the rest of its term to finish its runs. One whose Lease was lost has none.
    const timeout = lock.remainingMs() / 2;
    if (timeout > 0) {
      for (const actor of actors) actor.send({ type: 'UNASSIGNED' });
      await Promise.allSettled(
        actors.map((actor) =>
          waitFor(actor, (state) => state.matches('Idle') || state.matches({ Releasing: 'waiting' }), { timeout }),
        ),
      );
    }
    for (const actor of actors) actor.send({ type: 'MEMBERSHIP_LOST' });
  });
}
