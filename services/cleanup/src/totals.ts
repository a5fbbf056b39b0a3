import type { Metrics } from '@reeve/runtime';

export interface Totals {
  countDeletion(): void;
  countFailure(): void;
}

/** These count from 0, for the dashboard and the alert. Kyverno's metrics have no series until they count, so their first increase does not show. */
export function totalsFor(cause: 'policy' | 'ttl', metrics: Metrics): Totals {
  const deletions = metrics.counter('cleanup_deletions_total', 'Objects that a `policy` or a `ttl` label deleted', [
    'cause',
  ]);
  const failures = metrics.counter('cleanup_failures_total', 'Times that a policy or a TTL label failed to delete');
  deletions.inc({ cause }, 0);
  return { countDeletion: () => deletions.inc({ cause }), countFailure: () => failures.inc() };
}
