import { KindNotServedError, type KubeClient } from '@reeve/kube';
import { policyObjectRef, replaceStatus, type LiveHolds, type PolicyCache, type StoredPolicy } from '@reeve/policies';
import type { FailingRequest, RequestStore } from '@reeve/requests';
import { messageOf, repeat, type Logger } from '@reeve/runtime';
import type { PolicyQueue } from '../policy-queue.ts';
import type { Tracker } from '../sync/tracker.ts';
import { FailureTally, type Failing } from './failure-tally.ts';
import { showParked } from './parked-objects.ts';
import { statusShowing } from './trouble-condition.ts';

export interface TroubleSources {
  kube: KubeClient;
  store: RequestStore;
  policies: PolicyCache;
  holds: LiveHolds;
  tracker: Tracker;
  queue: PolicyQueue;
  namespace: string;
  log: Logger;
}

/** Every service's watch hears of a write to a policy's status, so there is at most one in this time. */
const ROUND_MS = 1_000;
const MAX_PARKED_OBJECTS = 100;
/** An object that someone has deleted is back within this time. */
const OBJECT_RECHECK_MS = 30_000;

async function entryOf({ key }: Failing, { store }: TroubleSources): Promise<FailingRequest | undefined> {
  const entry = await store.failures.get(key);
  return entry?.state === 'unreadable' ? undefined : entry;
}

function statusRounds(failures: FailureTally, sources: TroubleSources): () => Promise<void> {
  const { kube, policies, tracker, queue } = sources;
  /** Versions that are known to show no trouble. */
  const clean = new WeakSet<StoredPolicy>();
  return async () => {
    const [tallies, blind] = [failures.byPolicy(Date.now()), tracker.blindPolicies()];
    const errors: unknown[] = [];
    for (const policy of policies.all()) {
      const [tally, pass, forbiddenKinds] = [
        tallies.get(policy.key),
        queue.problems.get(policy.key),
        blind.get(policy.key),
      ];
      const isTroubled = tally ?? pass ?? forbiddenKinds;
      if (!isTroubled && clean.has(policy)) continue;
      const latest = tally && (await entryOf(tally.latest, sources));
      // It has healed this moment, and the next round will count anew.
      if (tally && !latest) continue;
      const status = statusShowing(policy, { requests: latest && { ...tally, latest }, pass, forbiddenKinds });
      if (!status && !isTroubled) clean.add(policy);
      if (!status) continue;
      await replaceStatus(kube, policyObjectRef(policy.ref), policy.resourceVersion, status).catch((error: unknown) =>
        errors.push(error),
      );
    }
    if (errors.length > 0) throw new AggregateError(errors);
  };
}

function objectRounds(failures: FailureTally, sources: TroubleSources): () => Promise<void> {
  let shown: { state: string; at: number } | undefined;
  return async () => {
    // Kyverno's background controller would take the objects for work of its own.
    if (sources.holds.reasonFor() !== undefined) return;
    const parked = failures.longestParked(MAX_PARKED_OBJECTS);
    const state = JSON.stringify(parked);
    if (shown?.state === state && (parked.length === 0 || performance.now() - shown.at < OBJECT_RECHECK_MS)) return;
    const entries = await Promise.all(parked.map((each) => entryOf(each, sources)));
    await showParked(
      entries.filter((entry) => entry !== undefined),
      sources,
    ).catch((error: unknown) => {
      if (!(error instanceof KindNotServedError)) throw error;
    });
    shown = { state, at: performance.now() };
  };
}

/** Shows lasting trouble in each policy's status, and parked requests as objects, until the signal aborts. */
export async function showTroubles(sources: TroubleSources, signal: AbortSignal): Promise<void> {
  const { store, log } = sources;
  const failures = new FailureTally();
  const retry = {
    signal,
    maxDelayMs: OBJECT_RECHECK_MS,
    onError: (error: unknown) => log.warn({ problem: messageOf(error) }, 'could not show failing work in the cluster'),
  };
  const scoped = { ...sources, kube: sources.kube.within({ signal }) };
  const loops = [statusRounds(failures, scoped), objectRounds(failures, scoped)].map((round) =>
    repeat(async () => failures.synced && store.bus.connected && (await round()), ROUND_MS, retry),
  );
  await Promise.all([store.failures.follow(failures, signal), ...loops]);
}
