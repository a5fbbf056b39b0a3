import { busSettings, connectBus } from '@reeve/bus';
import { clusterSettings, joinCluster, watchConfiguration, watchHolds, watchPolicies } from '@reeve/machines';
import { exceptionSettings, isReady, RuleLedger } from '@reeve/policies';
import { RequestStore, storeSettings } from '@reeve/requests';
import { duration, integer, prerequisite, type Lifetime, type Service } from '@reeve/runtime';
import { lead } from './leader.ts';
import { observeStream } from './stream-metrics.ts';
import type { Tracker } from './sync/tracker.ts';

const settings = {
  ...clusterSettings,
  ...busSettings,
  ...storeSettings,
  ...exceptionSettings,
  reconcilePeriod: { ...duration('1h', 'Time between ticks'), alias: 'BACKGROUND_SCAN_INTERVAL' },
  pollPeriod: duration(
    '30s',
    'How often a policy is run again while a watch that it depends on is forbidden, or it has too many reads',
  ),
  maxTrackedReads: integer(
    50_000,
    [1, 10_000_000],
    'Reads that are followed one by one, for each policy. Further ones are followed by kind',
  ),
  updateRequestThreshold: integer(1_000, [1, 1_000_000_000], 'A larger backlog raises an alert. Nothing is dropped'),
};

export const service: Service<typeof settings> = {
  name: 'reconciler',
  settings,
  async start(config, runtime) {
    const { metrics, lifetime } = runtime;
    const { names, kube, watch, elect } = joinCluster(config, runtime);
    const store = new RequestStore(connectBus('reconciler', config, runtime), config);
    const ledger = new RuleLedger(names.namespace, names.ruleLedger);
    watch(ledger.query, ledger.sink, lifetime);
    const [holds, configuration, policies] = await Promise.all([
      watchHolds('background', { watch, names }, runtime),
      watchConfiguration(watch, names, runtime),
      watchPolicies(watch, runtime, config),
      prerequisite('the rule ledger', () => ledger.loaded(lifetime.signal), runtime),
      prerequisite('the stream', () => store.open(lifetime.signal), runtime),
    ]);
    runtime.requireForReadiness('NATS', () => store.bus.connected);

    let tracker: Tracker | undefined;
    metrics.gauge('reconciler_leading', 'Whether this reconciler is the leader', [], (gauge) =>
      gauge.set(tracker ? 1 : 0),
    );
    metrics.gauge('forbidden_watches', 'Kinds that the reconciler polls because it may not watch them', [], (gauge) =>
      gauge.set(tracker?.forbiddenKinds().size ?? 0),
    );
    metrics.gauge('reconcile_period_seconds', 'Time between ticks', [], (gauge) =>
      gauge.set(config.reconcilePeriod / 1000),
    );
    metrics.gauge('update_request_threshold', 'The backlog above which an alert is due', [], (gauge) =>
      gauge.set(configuration.current.updateRequestThreshold ?? config.updateRequestThreshold),
    );
    metrics.gauge('policies', 'Policies, by whether they are Ready', ['ready'], (gauge) => {
      const ready = policies.all().filter(isReady).length;
      gauge.set({ ready: 'true' }, ready);
      gauge.set({ ready: 'false' }, policies.all().length - ready);
    });
    const measureStream = observeStream(store.bus, runtime);
    const scope = { ledger, configuration, exemptNamespaces: names.exemptNamespaces };
    function beginTerm(term: Lifetime): void {
      tracker = lead(
        term,
        { kube, store, watch, policies, scope, holds, namespace: names.namespace, settings: config },
        runtime,
      );
      void measureStream(term.signal);
      term.onEnd(() => (tracker = undefined));
    }
    elect(names.leases.reconciler, beginTerm);
  },
};
