import { outputKindsOf, type TickScope } from '@reeve/background';
import type { KubeClient } from '@reeve/kube';
import { startTicker, type Watcher } from '@reeve/machines';
import {
  backgroundRules,
  isTicked,
  tracksOutputs,
  type LiveHolds,
  type PolicyCache,
  type StoredPolicy,
} from '@reeve/policies';
import { TICK_SUBJECT, type RequestStore } from '@reeve/requests';
import { keepTrying, messageOf, pause, repeat, type Lifetime, type Runtime } from '@reeve/runtime';
import { onExceptionLifted, onPolicyDue } from './policy-changes.ts';
import { historyBucket, PolicyHistory } from './policy-history.ts';
import { PolicyQueue } from './policy-queue.ts';
import { RequestPublisher } from './request-publisher.ts';
import { runPass } from './run-pass.ts';
import { sweepStraySubjects } from './stray-subjects.ts';
import { surveyOutputs } from './sync/output-survey.ts';
import { RepairLoop } from './sync/repair-loop.ts';
import { Tracker } from './sync/tracker.ts';
import { showTroubles } from './troubles/show-troubles.ts';

export interface LeaderOptions {
  kube: KubeClient;
  store: RequestStore;
  watch: Watcher;
  policies: PolicyCache;
  scope: TickScope;
  holds: LiveHolds;
  /** Reeve's own. */
  namespace: string;
  settings: { reconcilePeriod: number; pollPeriod: number; natsReplicas: number; maxTrackedReads: number };
}

const HOUSEKEEPING_MS = 10 * 60_000;

const hasBackgroundState = ({ compiled }: StoredPolicy): boolean =>
  backgroundRules(compiled).some((rule) => isTicked(rule) || tracksOutputs(rule));

/** Starts all that the reconciler's leader does. It stops when the term ends. */
export function lead(term: Lifetime, options: LeaderOptions, runtime: Runtime): Tracker {
  const { kube, store, policies, settings } = options;
  const { log, metrics } = runtime;
  const { signal } = term;
  const history = new PolicyHistory(historyBucket(store.bus, settings.natsReplicas));
  for (const policy of policies.all()) history.observe(policy);
  policies.subscribe((policy) => policy && history.observe(policy), signal);

  const repairs = new RepairLoop();
  const tracker = new Tracker(
    {
      ...options,
      maxReads: settings.maxTrackedReads,
      suspect: (pairs) => repairs.suspect(pairs),
      onLoss: () => dueKeys().forEach((key) => queue.add(key)),
    },
    signal,
  );
  const publisher = new RequestPublisher({ store, policies, history, index: tracker.index }, runtime);
  const queue = new PolicyQueue(
    (key, abort) => runPass(key, { ...options, history, tracker, publisher, log }, abort),
    runtime,
  );
  const dueKeys = (): Set<string> =>
    new Set([
      ...policies
        .all()
        .filter(hasBackgroundState)
        .map(({ key }) => key),
      ...tracker.index.policies(),
      ...history.keys(),
    ]);

  const ticks = metrics.counter('ticks_total', 'Ticks of the reconciler');
  const ticker = startTicker(settings.reconcilePeriod, (count) => {
    const keys = dueKeys();
    ticks.inc();
    store.bus.announce(TICK_SUBJECT, { tick: count, at: new Date().toISOString(), policies: keys.size });
    for (const key of keys) queue.add(key);
  });
  term.onEnd(() => {
    ticker.send({ type: 'STOPPING' });
    queue.close();
  });

  async function keepHouse(): Promise<void> {
    await pause(HOUSEKEEPING_MS, signal);
    signal.throwIfAborted();
    const kinds = await Promise.all(
      policies.all().flatMap(({ compiled }) => (compiled ? [outputKindsOf(compiled, kube.discovery)] : [])),
    );
    if (tracker.synced) tracker.dropUnusedWatches(kinds.flat());
    const exists = (key: string): boolean => policies.get(key) !== undefined;
    await Promise.all([store.results.compact(), store.failures.compact(), history.compact(exists)]);
  }

  async function work(): Promise<void> {
    await history.load(signal);
    await tracker.changed.until(() => tracker.synced, signal);
    const isDue = (key: string): boolean => {
      const policy = policies.get(key);
      return (policy && hasBackgroundState(policy)) || history.has(key) || tracker.index.ofPolicy(key).length > 0;
    };
    onPolicyDue(policies, (key) => isDue(key) && queue.add(key), signal);
    onExceptionLifted(policies, (key) => isDue(key) && queue.add(key), signal);
    ticker.send({ type: 'CACHES_SYNCED' });
    const retry = {
      signal,
      onError: (error: unknown) => log.warn({ problem: messageOf(error) }, 'housekeeping failed'),
    };
    const poll = async (): Promise<void> => {
      for (const key of tracker.blindPolicies().keys()) queue.add(key);
      repairs.suspect(tracker.pollCoarseReaders());
      await sweepStraySubjects(store, log, signal);
    };
    const survey = (): Promise<void> =>
      surveyOutputs(kube.within({ signal }), options.namespace, (kind) => tracker.cluster.outputs(kind));
    await Promise.all([
      repairs.run({ tracker, policies, publisher, log }, signal),
      keepTrying(survey, { ...retry, maxDelayMs: HOUSEKEEPING_MS }),
      showTroubles({ ...options, tracker, queue, log }, signal),
      repeat(keepHouse, 0, retry),
      repeat(poll, settings.pollPeriod, retry),
    ]);
  }
  // Only the end of the term interrupts the work. Any other fault should end the process, so that another leads.
  work().catch((error: unknown) => {
    if (!signal.aborted) throw error;
  });
  return tracker;
}
