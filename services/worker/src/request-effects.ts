import { carryOut, explain, Fights, type PolicySource } from '@reeve/background';
import type { LiveConfiguration } from '@reeve/configuration';
import { KindNotServedError, type KubeClient, type LeaseLock } from '@reeve/kube';
import type { LookupSources } from '@reeve/lookups';
import type { RequestEffects } from '@reeve/machines';
import type { OutboundClient } from '@reeve/outbound';
import { isConfirmed, LANES, requestKey, type InstallKey, type Lane, type RequestStore } from '@reeve/requests';
import { messageOf, Slots, type Logger } from '@reeve/runtime';
import type { Announcer } from './announcer.ts';
import type { BulkThrottle } from './bulk-throttle.ts';
import type { FailureIndex } from './failure-index.ts';
import type { Listings } from './listings.ts';
import type { PolicyGate } from './policy-gate.ts';
import { RecentRuns } from './recent-runs.ts';
import type { RunNews } from './run-news.ts';

export interface EffectOptions {
  kube: KubeClient;
  store: RequestStore;
  key: InstallKey;
  policies: PolicySource;
  configuration: LiveConfiguration;
  outbound: OutboundClient;
  images: LookupSources['images'];
  globalEntries: LookupSources['globalEntries'];
  /** When this worker took the shard of a key. Another may have run the key before. */
  heldSince(key: string): number;
  listings: Listings;
  gate: PolicyGate;
  failures: FailureIndex;
  announcer: Announcer;
  news: RunNews;
  concurrency: Record<Lane, number>;
  throttle: BulkThrottle;
  confirmTimeoutMs: number;
  leaseDurationMs: number;
  log: Logger;
}

/** The reads that come before a run take no slot of a lane, but must not open a connection each. */
const CONCURRENT_CHECKS = 16;

/** What the UpdateRequest machine's effects do in a worker that holds `lock`. */
export function requestEffects(lock: LeaseLock, options: EffectOptions): RequestEffects {
  const { store, key, policies, gate, failures, announcer, throttle, log } = options;
  const byLane = <T>(make: (lane: Lane) => T): Record<Lane, T> => ({
    live: make('live'),
    retry: make('retry'),
    bulk: make('bulk'),
  });
  const lanes = byLane((lane) => ({
    slots: lane === 'bulk' ? throttle.slots : new Slots(options.concurrency[lane]),
    kube: options.kube.withOwnBudget(),
  }));
  const checks = byLane((lane) => ({ slots: new Slots(CONCURRENT_CHECKS), kube: lanes[lane].kube }));
  /** The patches of failed events that could not be moved to the retry lane, and so will be delivered as they were. */
  const unsaved = new Map<string, string[]>();
  const recentRuns = new RecentRuns(Date.now());
  const fights = new Fights(Date.now);

  return {
    async confirm(deliveries, signal) {
      const [first] = deliveries;
      if (!first) return [];
      const { slots, kube } = checks[first.lane];
      try {
        const askedAt = performance.now();
        const metadata = await slots.run(() => kube.within({ signal }).metadataOf(first.request.trigger));
        if (first.lane === 'live') throttle.noteLiveRead(performance.now() - askedAt);
        return deliveries.filter(({ request }) => isConfirmed(request, metadata));
      } catch (error) {
        if (error instanceof KindNotServedError)
          return deliveries.filter(({ request }) => isConfirmed(request, undefined));
        // By now the operation is over, one way or the other. A state request reads live, and merges only by running.
        const overdue = deliveries.filter(({ request }) => Date.now() - request.createdAt >= options.confirmTimeoutMs);
        if (overdue.length > 0 && !overdue.some(({ request }) => request.event)) return overdue;
        throw new Error(explain(error), { cause: error });
      }
    },

    async awaitPolicy([first], signal) {
      if (!first) return;
      const { slots, kube } = checks[first.lane];
      await slots.run(() => gate.catchUp(kube.within({ signal }), first.request, signal));
    },

    run({ request, lane, applied }, signal) {
      const actor = requestKey(request);
      const beforeWrite = (): void => {
        if (lock.remainingMs() === 0) throw new Error("this worker's Lease has lapsed");
      };
      for (const id of unsaved.get(request.id) ?? []) applied.add(id);
      unsaved.delete(request.id);
      const startedAt = performance.now();
      const madeAt = request.listed?.at ?? request.createdAt;
      const undisturbed = recentRuns.noteRun(actor, madeAt) && options.heldSince(actor) < madeAt;
      return carryOut({
        undisturbed,
        listingHolds: undisturbed && options.listings.holdsFor(request),
        fights,
        request,
        applied,
        signal,
        policies,
        key,
        configuration: options.configuration,
        sources: {
          http: (call) => options.outbound.http(call, signal),
          images: options.images,
          globalEntries: options.globalEntries,
        },
        kube: lanes[lane].kube.within({ signal, beforeWrite }),
        results: store.results,
        onWrite(written) {
          announcer.wrote(actor, request, written);
          options.news.wrote(request, written);
        },
        onEnd: (account) => options.news.ended(request, lane, account),
        onNote: (rule, note) => log.warn({ id: request.id, request: actor, rule }, note),
      }).finally(() => {
        announcer.ran(lane, performance.now() - startedAt);
        if (lane === 'bulk') throttle.noteBulkRun(lock.remainingMs() / options.leaseDurationMs);
      });
    },

    recall: (request) => failures.recall(request),
    async moveToRetryLane(request, failure, from) {
      try {
        await failures.add(request, failure, from);
      } catch (error) {
        if (request.applied) unsaved.set(request.id, request.applied);
        const about = { id: request.id, request: requestKey(request), error: failure.message };
        log.warn({ ...about, problem: messageOf(error) }, 'failed, and was not moved to the retry lane');
        throw error;
      }
    },
    moveToBulkLane: (request) => store.publish(request, 'bulk'),
    forgetFailure: (request) => failures.remove(request),
    requestSlot: (actor, lane, grant) => lanes[lane].slots.request(actor, grant),
    releaseSlot: (actor) => LANES.forEach((lane) => lanes[lane].slots.release(actor)),
    announce: (state, context) => announcer.entered(state, context, lock.identity),
  };
}
