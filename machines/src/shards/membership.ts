import { LEASE_ROLE_LABEL } from '@reeve/install';
import type { KubeClient, LeaseLock } from '@reeve/kube';
import { messageOf, repeat, type Lifetime, type Logger, type Runtime } from '@reeve/runtime';
import { waitFor } from 'xstate';
import { standForElection } from '../election.ts';
import { startShardLease, type ShardLeaseActor } from '../shard-lease.ts';
import type { Watcher } from '../watcher.ts';
import { assignShards } from './assignment.ts';
import type { Pool } from './pool.ts';
import { Roster } from './roster.ts';
import { ShardLeases } from './shard-leases.ts';

/** What a member does with a shard for as long as it holds it. */
export interface ShardWork {
  /** Takes no more work, and resolves once what is in progress has finished. */
  drain(): Promise<void>;
  /** Aborts what is in progress too. */
  abandon(): void;
}

export interface Membership<TWork extends ShardWork> {
  kube: KubeClient;
  watch: Watcher;
  pool: Pool;
  durationMs: number;
  /** Kept up to date with the shards that this member holds. */
  held: Map<number, TWork>;
  /** Called for each identity under which this member joins. Gives what starts the work on a shard. */
  begin(lock: LeaseLock): (shard: number) => TWork;
}

const EXPIRY_CHECK_MS = 250;

/** Takes this member's share of the shards, for as long as it holds its Lease. */
function takeShare<TWork extends ShardWork>(
  term: Lifetime,
  lock: LeaseLock,
  membership: Membership<TWork>,
  log: Logger,
): void {
  const { kube, pool, held } = membership;
  const { signal } = term;
  const { shards } = pool;
  const startWork = membership.begin(lock);
  const leases = new ShardLeases(kube, pool, lock.identity);
  const onError = (error: unknown): void => log.warn({ problem: messageOf(error) }, "trouble with the shards' Leases");

  const holdShard = (shard: number): ShardLeaseActor =>
    startShardLease({
      claim: (abort) => leases.claim(shard, abort),
      release: (abort) => leases.release(shard, abort),
      open() {
        held.set(shard, startWork(shard));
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

  const roster = new Roster(kube.within({ signal }), pool, () => {
    if (signal.aborted) return;
    const holders = assignShards(shards, roster.members());
    for (const [shard, actor] of actors.entries()) {
      actor.send({ type: holders[shard] === lock.identity ? 'ASSIGNED' : 'UNASSIGNED' });
      actor.send({ type: 'LEASE_CHANGED' });
    }
  });
  membership.watch(roster.query, roster.sink, { signal });
  void repeat(() => roster.removeExpired(), EXPIRY_CHECK_MS, { signal, onError });

  term.onEnd(async () => {
    // A member that is stopping has the rest of its term to finish its runs. One whose Lease was lost has none.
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

/** Keeps a Lease of this replica's own, and with it a share of the shards. The service is not ready without. */
export function joinPool<TWork extends ShardWork>(membership: Membership<TWork>, runtime: Runtime): void {
  const { kube, pool, durationMs } = membership;
  let own: LeaseLock | undefined;
  runtime.requireForReadiness(`the ${pool.roles.member}'s Lease`, () => (own?.remainingMs() ?? 0) > 0);
  const lease = (identity: string): string => pool.memberLease(identity);
  const labels = { [LEASE_ROLE_LABEL]: pool.roles.member };
  const lead = (term: Lifetime, lock: LeaseLock): void => takeShare(term, (own = lock), membership, runtime.log);
  standForElection({ kube, namespace: pool.namespace, lease, labels, durationMs, lead }, runtime);
}
