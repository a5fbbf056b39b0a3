import { expect, test } from 'vitest';
import { Metrics } from './metrics.ts';

test("bound metrics are scraped exactly as prom-client's own", async () => {
  const [ours, theirs] = [new Metrics('x'), new Metrics('x')];
  const bound = [ours.boundCounter('a_total', 'A', ['who']), ours.boundHistogram('b_seconds', 'B', ['who'])];
  const plain = [theirs.counter('a_total', 'A', ['who']), theirs.histogram('b_seconds', 'B', ['who'])];
  for (const [index, value] of [0, 0.001, 0.0011, 0.3, 30, 31].entries()) {
    const labels = { who: index % 2 ? 'one "quoted"\n' : 'other' };
    for (const metric of bound) metric.bind(labels).observe(value);
    plain[0].inc(labels);
    plain[1].observe(labels, value);
  }
  for (const name of ['x_a_total', 'x_b_seconds']) {
    expect(await ours.registry.getSingleMetricAsString(name)).toBe(await theirs.registry.getSingleMetricAsString(name));
  }
});
