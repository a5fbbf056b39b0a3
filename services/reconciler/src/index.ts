import { busSettings, connectBus } from '@reeve/bus';
import { installNames, installSettings } from '@reeve/install';
import { connectKube, kubeSettings } from '@reeve/kube';
import { createWatcher, standForElection, watchPolicies } from '@reeve/machines';
import { RuleLedger } from '@reeve/policies';
import { RequestStore, storeSettings } from '@reeve/requests';
import { duration, prerequisite, runtimeSettings, type Lifetime, type Service } from '@reeve/runtime';
import { lead } from './leader.ts';
import type { Tracker } from './sync/tracker.ts';

const settings = {
  ...runtimeSettings,
  ...installSettings,
  ...kubeSettings,
  ...busSettings,
  ...storeSettings,
  reconcilePeriod: { ...duration('1h', 'Time between ticks'), alias: 'BACKGROUND_SCAN_INTERVAL' },
  pollPeriod: duration('30s', 'How often a policy is run again while a watch that it depends on is forbidden'),
};

export const service: Service<typeof settings> = {
  name: 'reconciler',
  settings,
  async start(config, runtime) {
    const { metrics, lifetime } = runtime;
    const names = installNames(config);
    const kube = connectKube(config, runtime);
    const store = new RequestStore(connectBus('reconciler', config, runtime), config);
    const watch = createWatcher(kube, config.watchSilence, runtime);
    const ledger = new RuleLedger(names.namespace, names.ruleLedger);
    watch(ledger.query, ledger.sink, lifetime);
    const [policies] = await Promise.all([
      watchPolicies(watch, runtime),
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
    const scope = { ledger, exemptNamespaces: names.exemptNamespaces };
    function beginTerm(term: Lifetime): void {
      tracker = lead(term, { kube, store, watch, policies, scope, settings: config }, runtime);
      term.onEnd(() => (tracker = undefined));
    }
    const lease = {
      namespace: names.namespace,
      lease: () => names.leases.reconciler,
      durationMs: config.leaseDuration,
    };
    standForElection({ kube, ...lease, lead: beginTerm }, runtime);
  },
};
