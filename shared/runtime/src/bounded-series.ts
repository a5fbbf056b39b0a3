import type { BoundMetric, Series } from './bound-metric.ts';

const MAX_SERIES = 5_000;

/** Namespaces come and go without end. Once a metric is full, those that it has no series for are counted together. */
export function boundedSeries<L extends string>(metric: BoundMetric<L>, labels: Record<L, string>): Series {
  if (metric.size < MAX_SERIES) return metric.bind(labels);
  return metric.find(labels) ?? metric.bind({ ...labels, resource_namespace: '(other)' });
}
