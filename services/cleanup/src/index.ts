import { timetableOf } from '@reeve/deletion';
import { EventRecorder } from '@reeve/events';
import { clusterImages } from '@reeve/images';
import { joinCluster, watchConfiguration, watchHolds, watchPolicies } from '@reeve/machines';
import { OutboundClient } from '@reeve/outbound';
import { DELETING_KINDS } from '@reeve/policies';
import type { Service } from '@reeve/runtime';
import { policyOutcomes } from './policy-outcomes.ts';
import { keepSchedules } from './schedules.ts';
import { settings as specs } from './settings.ts';
import { ttlOutcomes } from './ttl-outcomes.ts';
import { TtlWatches } from './ttl-watches.ts';

/** It has no use for NATS: all that it must remember is in the policies' status. */
export const service: Service<typeof specs> = {
  name: 'cleanup',
  settings: specs,
  async start(settings, runtime) {
    const { log, metrics } = runtime;
    const cluster = joinCluster(settings, runtime);
    const { names, kube, watch, elect } = cluster;
    const [policies, configuration, holds] = await Promise.all([
      watchPolicies(watch, runtime, settings, DELETING_KINDS),
      watchConfiguration(watch, names, runtime),
      watchHolds('cleanup', cluster, runtime),
    ]);
    const events = new EventRecorder(
      { kube: kube.withOwnBudget(), install: names.install, configuration, settings },
      runtime,
    );
    const { http } = new OutboundClient(settings);
    const images = clusterImages(cluster, settings, runtime);

    let ttl: TtlWatches | undefined;
    const observePolicy = policyOutcomes(events, runtime);
    const observeKind = ttlOutcomes(() => ttl?.kinds ?? [], runtime);
    metrics.gauge('cleanup_leading', 'Whether this replica of cleanup is the leader', [], (gauge) =>
      gauge.set(ttl ? 1 : 0),
    );
    metrics.gauge(
      'cleanup_overdue_seconds',
      'How long the oldest run that is due and not held has gone unfinished',
      [],
      (gauge) => {
        const active = policies.all().filter(({ ref }) => holds.reasonFor(ref) === undefined);
        gauge.set(
          Math.max(0, ...active.map((policy) => Date.now() - (timetableOf(policy).nextRun ?? Infinity))) / 1000,
        );
      },
    );

    elect(names.leases.cleanup, (term, lock) => {
      const duty = {
        ...cluster,
        settings,
        policies,
        configuration,
        holds,
        http,
        images,
        log,
        lock,
        signal: term.signal,
      };
      keepSchedules(duty, observePolicy);
      ttl = new TtlWatches(duty, observeKind);
      const running = ttl.run();
      term.onEnd(() => running.then(() => (ttl = undefined)));
    });
  },
};
