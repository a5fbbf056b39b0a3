import { PolicySource } from '@reeve/background';
import { busSettings, connectBus } from '@reeve/bus';
import { EventRecorder, eventSettings } from '@reeve/events';
import { clusterImages, registrySettings } from '@reeve/images';
import type { LeaseLock } from '@reeve/kube';
import {
  clusterSettings,
  joinCluster,
  joinPool,
  systemClock,
  updateRequestActors,
  watchConfiguration,
  watchHolds,
  watchLookupSources,
  watchPolicies,
  workerPool,
  type Surroundings,
} from '@reeve/machines';
import { OutboundClient, outboundSettings } from '@reeve/outbound';
import { exceptionSettings, isNewVersion } from '@reeve/policies';
import { NoticeStream, reportingSettings, ResultSender } from '@reeve/reporting';
import { InstallKey, RequestStore, shardOf, storeSettings, type Lane } from '@reeve/requests';
import { duration, integer, messageOf, prerequisite, type Service } from '@reeve/runtime';
import { createAnnouncer } from './announcer.ts';
import { BulkThrottle } from './bulk-throttle.ts';
import { FailureIndex } from './failure-index.ts';
import { Intake } from './intake.ts';
import { Listings } from './listings.ts';
import { PolicyGate } from './policy-gate.ts';
import { requestEffects } from './request-effects.ts';
import { RunNews } from './run-news.ts';
import { HeldShard } from './shards/held-shard.ts';
import { observeHolds, observeWorker } from './worker-metrics.ts';

const settings = {
  ...clusterSettings,
  ...busSettings,
  ...storeSettings,
  ...outboundSettings,
  ...registrySettings,
  ...exceptionSettings,
  ...eventSettings,
  ...reportingSettings,
  liveConcurrency: integer(16, [1, 1_000], 'Runs at a time for what people just did'),
  bulkConcurrency: integer(64, [1, 1_000], 'Runs at a time for ticks and fan-outs, at most: they yield to live work'),
  retryConcurrency: integer(2, [1, 1_000], 'Runs at a time for requests that have failed'),
  runTimeout: duration('30s', 'A run that takes longer is aborted, and tried again'),
  confirmTimeout: duration('60s', 'How long an admitted operation may take to show in the cluster'),
  sweepPeriod: duration('30s', 'How often each shard is searched for messages that NATS has stranded'),
  inspectorPort: {
    ...integer(0, [0, 65_535], 'Loopback port of a feed for the Stately inspector, 0 for any; off if left out'),
    default: undefined,
  },
};

export const service: Service<typeof settings> = {
  name: 'worker',
  settings,
  async start(config, runtime) {
    const { log, metrics, lifetime } = runtime;
    const { names, kube, watch } = joinCluster(config, runtime);
    const store = new RequestStore(connectBus('worker', config, runtime), config);
    const [holds, configuration, cache, key] = await Promise.all([
      watchHolds('background', { watch, names }, runtime),
      watchConfiguration(watch, names, runtime),
      watchPolicies(watch, runtime, config),
      prerequisite(
        'the encryption key',
        () => InstallKey.load(kube, names.namespace, names.secrets.requestKey),
        runtime,
      ),
      prerequisite('the stream', () => store.open(lifetime.signal), runtime),
    ]);

    const held = new Map<number, HeldShard>();
    const failures = new FailureIndex(store, lifetime.signal);
    observeWorker(metrics, held, failures);
    observeHolds(metrics, holds);
    cache.subscribe((current, previous) => {
      if (!previous || !isNewVersion(current, previous)) return;
      const onError = (error: unknown): void =>
        log.warn({ problem: messageOf(error) }, 'failing requests stay asleep until they are due');
      failures.wake(previous.key, (shard) => held.has(shard)).catch(onError);
    }, lifetime.signal);

    const gate = new PolicyGate(cache);
    const concurrency = { live: config.liveConcurrency, bulk: config.bulkConcurrency, retry: config.retryConcurrency };
    const throttle = new BulkThrottle(concurrency.bulk);
    metrics.gauge(
      'bulk_concurrency',
      'Bulk runs that may go on at once: fewer than set, beside live work',
      [],
      (gauge) => gauge.set(throttle.slots.size),
    );
    const announcer = createAnnouncer(store.bus, runtime);
    const outbound = new OutboundClient(config);
    const { globalEntries } = watchLookupSources({ kube, http: outbound.http, configuration }, watch, lifetime.signal);
    const news = new RunNews(
      new EventRecorder(
        { kube: kube.withOwnBudget(), install: names.install, configuration, settings: config },
        runtime,
      ),
      new ResultSender(new NoticeStream(store.bus, config.natsReplicas), config, runtime),
    );
    const effects = {
      news,
      outbound,
      images: clusterImages({ kube, names }, config, runtime),
      globalEntries,
      confirmTimeoutMs: config.confirmTimeout,
      leaseDurationMs: config.leaseDuration,
      kube,
      store,
      key,
      policies: new PolicySource(cache),
      configuration,
      heldSince: (actor: string) => held.get(shardOf(actor, store.shards))?.since ?? Infinity,
      listings: new Listings({ watch, silenceMs: config.watchSilence, signal: lifetime.signal }),
      gate,
      failures,
      announcer,
      concurrency,
      throttle,
      log,
    };
    const surroundings: Surroundings = {
      clock: systemClock,
      random: Math.random,
      runTimeoutMs: config.runTimeout,
      confirmTimeoutMs: config.confirmTimeout,
      policyIsBehind: (delivery) => gate.isBehind(delivery),
      failedBefore: (request) => failures.has(request),
      isHeld: ({ policy }) => holds.reasonFor(policy) !== undefined,
    };
    const intake = new Intake(store, runtime);
    const rescued = metrics.counter(
      'stranded_messages_total',
      'Messages that NATS had stored but would not deliver, published again',
    );

    const { inspectorPort } = config;
    const inspector =
      inspectorPort === undefined
        ? undefined
        : await (await import('./inspector/feed.ts')).serveInspectorFeed(inspectorPort, lifetime);
    if (inspector) log.info({ url: inspector.url }, 'serving the Stately inspector');

    function begin(lock: LeaseLock): (shard: number) => HeldShard {
      const shardOptions = {
        store,
        intake,
        failures,
        windowOf: (lane: Lane) => (lane === 'bulk' ? throttle.window : 2 * concurrency[lane]),
        log,
        sweepPeriodMs: config.sweepPeriod,
        createActor: updateRequestActors(requestEffects(lock, effects), surroundings, inspector?.inspect),
        mayWork: () => lock.remainingMs() > 0,
        onRescued: (count: number) => rescued.inc(count),
      };
      return (shard) => new HeldShard(shard, shardOptions);
    }
    runtime.requireForReadiness('NATS', () => store.bus.connected);
    const pool = workerPool(names, store.shards);
    joinPool({ kube, watch, pool, durationMs: config.leaseDuration, held, begin }, runtime);
  },
};
