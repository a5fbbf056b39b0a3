import { connectBus } from '@reeve/bus';
import type { LeaseLock } from '@reeve/kube';
import { joinCluster, joinPool, reporterPool, startTicker, watchConfiguration, watchPolicies } from '@reeve/machines';
import { PolicyMeters } from '@reeve/policies';
import { NoticeStream, REPORT_SHARDS, reportShardOf } from '@reeve/reporting';
import { Wakeup, type Service } from '@reeve/runtime';
import { LiveCatalogue } from './live-catalogue.ts';
import { NativePolicies } from './native-policies.ts';
import { BulkPacing } from './notices/bulk-pacing.ts';
import { NoticeShard } from './notices/notice-shard.ts';
import { Reporter } from './reporter.ts';
import { KnownReports } from './reports/known-reports.ts';
import { observeScans } from './scan-metrics.ts';
import { serveScanRequests } from './scans/on-demand.ts';
import { settings as specs } from './settings.ts';

export const service: Service<typeof specs> = {
  name: 'reports',
  settings: specs,
  async start(settings, runtime) {
    const { log, metrics, lifetime } = runtime;
    const { signal } = lifetime;
    // Reports that exist are left as they are: they may be another engine's.
    if (settings.enableReporting.length === 0) return log.info('reporting is switched off');
    const cluster = joinCluster(settings, runtime);
    const { names, kube, watch } = cluster;
    const bus = connectBus('reports', settings, runtime);
    const listed = new Wakeup();
    const known = new KnownReports(() => listed.notify());
    for (const { query, sink } of known.feeds) watch(query, sink, lifetime);
    runtime.requireForReadiness('the reports', () => known.synced);
    const native = new NativePolicies(log);
    const [policies, configuration] = await Promise.all([
      watchPolicies(watch, runtime, settings),
      watchConfiguration(watch, names, runtime),
      native.load(cluster, settings, runtime),
      listed.until(() => known.synced, signal),
    ]);
    const catalogue = new LiveCatalogue(policies, native, settings, signal);
    if (!settings.skipResourceFilters) configuration.subscribe(() => catalogue.expire(), signal);

    const held = new Map<number, NoticeShard>();
    const shards = (): number[] => [...held].flatMap(([shard, { isOpen }]) => (isOpen ? shard : []));
    const holds = (uid: string): boolean => held.get(reportShardOf(uid))?.isOpen === true;
    let own: LeaseLock | undefined;
    const beforeWrite = (): void => {
      if (!own?.remainingMs()) throw new Error("this replica's Lease has lapsed");
    };
    const meters = new PolicyMeters(policies, runtime);
    const replica = { ...cluster, settings, configuration, catalogue, known, meters, holds, beforeWrite };
    const reporter = new Reporter(replica, runtime);
    const { scanner, filing, writer } = reporter;
    void reporter.run();
    observeScans(metrics, scanner, shards);
    const refusal = settings.backgroundScan ? undefined : 'background scans are switched off';
    serveScanRequests({ bus, scanner, catalogue, holds, shards, refusal }, runtime);

    // The first tick comes at once, when there is nothing yet to scan again.
    const ticker = startTicker(settings.backgroundScanInterval, () => scanner.rescan());
    ticker.send({ type: 'CACHES_SYNCED' });
    lifetime.onEnd(() => ticker.send({ type: 'STOPPING' }));

    const stream = new NoticeStream(bus, settings.natsReplicas);
    const pacing = new BulkPacing(settings.bulkReportsPerSecond, () => stream.waiting('bulk'), signal);
    const shardOptions = { stream, filing, pacing, settled: () => writer.settled(), log };
    function begin(lock: LeaseLock): (shard: number) => NoticeShard {
      own = lock;
      return (shard) => {
        reporter.tookShard();
        return new NoticeShard(shard, shardOptions);
      };
    }
    const pool = reporterPool(names, REPORT_SHARDS);
    joinPool({ kube, watch, pool, durationMs: settings.leaseDuration, held, begin }, runtime);
  },
};
