import type { Metrics } from '@reeve/runtime';

/** Counts from 0, for the alert: Kyverno's error metrics have no series until the first error, so it shows no increase. */
export function failureCounter(metrics: Metrics): () => void {
  const failures = metrics.counter('cleanup_failures_total', 'Times that a policy or a TTL label failed to delete');
  return () => failures.inc();
}
