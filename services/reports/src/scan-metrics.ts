import type { Runtime } from '@reeve/runtime';
import type { KindScan } from './scans/kind-scan.ts';
import type { Scanner } from './scans/scanner.ts';

export function observeScans(metrics: Runtime['metrics'], scanner: Scanner, shards: () => number[]): void {
  const total = (count: (scan: KindScan) => number): number =>
    scanner.scans.reduce((sum, scan) => sum + count(scan), 0);
  metrics.gauge('report_shards_held', 'Shards of the reports that this replica holds', [], (gauge) =>
    gauge.set(shards().length),
  );
  metrics.gauge('scan_backlog', 'Resources that wait to be scanned', [], (gauge) =>
    gauge.set(total(({ backlog }) => backlog)),
  );
  metrics.gauge('scan_failing_resources', 'Resources whose last scan could not be completed or reported', [], (gauge) =>
    gauge.set(total(({ failing }) => failing)),
  );
  metrics.gauge(
    'scan_unreadable_kinds',
    'Kinds that policies name, and that cannot be listed or watched',
    [],
    (gauge) => gauge.set(total(({ problem }) => (problem === undefined ? 0 : 1))),
  );
}
