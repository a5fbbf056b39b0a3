import { CONSTRAINT_SEVERITIES, CONSTRAINT_TYPES } from '@reeve/constraints';
import type { Metrics } from '@reeve/runtime';
import { isForbidden } from './discovery/watched-kinds.ts';
import type { Replica } from './replica.ts';

/** How many of the records have each value, with a zero for those that none has. */
export function tally<T extends string, R>(
  records: Iterable<R>,
  values: readonly T[],
  valueOf: (record: R) => T,
): Record<T, number> {
  const counts = Object.fromEntries(values.map((value) => [value, 0])) as Record<T, number>;
  for (const record of records) counts[valueOf(record)]++;
  return counts;
}

/** Every replica has the whole index, so these are not to be summed over replicas. */
export function observeIndex(metrics: Metrics, { index, workloads, discovery }: Replica): void {
  metrics.gauge('constraints_total', 'Constraints in the index', [], (gauge) => gauge.set(index.size));
  metrics.gauge('constraints_by_type', 'Constraints in the index, by type', ['type'], (gauge) => {
    const counts = tally(index.all(), CONSTRAINT_TYPES, ({ constraintType }) => constraintType);
    for (const type of CONSTRAINT_TYPES) gauge.set({ type }, counts[type]);
  });
  metrics.gauge('constraints_by_severity', 'Constraints in the index, by severity', ['severity'], (gauge) => {
    const counts = tally(index.all(), CONSTRAINT_SEVERITIES, ({ severity }) => severity);
    for (const severity of CONSTRAINT_SEVERITIES) gauge.set({ severity }, counts[severity]);
  });
  metrics.gauge(
    'constraints_kinds',
    'Kinds that hold constraints: watched, forbidden or failing',
    ['state'],
    (gauge) => {
      const states = ['watched', 'forbidden', 'failing'] as const;
      const counts = tally(discovery.kinds.values(), states, (kind) => {
        if (isForbidden(kind)) return 'forbidden';
        return kind.feed.synced || kind.failures === 0 ? 'watched' : 'failing';
      });
      for (const state of states) gauge.set({ state }, counts[state]);
    },
  );
  metrics.gauge('constraints_workloads', 'Workloads that are remembered, up to --max-workloads', [], (gauge) =>
    gauge.set(workloads.size),
  );
}
