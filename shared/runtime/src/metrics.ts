import { collectDefaultMetrics, Counter, Gauge, Histogram, Registry, type Metric } from 'prom-client';
import { BoundMetric } from './bound-metric.ts';

/** Seconds, from a cached answer to a run that is about to be aborted. */
const DURATION_BUCKETS = [0.001, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30];

/** Gauges with a counter's suffix, which promtool rejects. Each is the sum of a gauge that stays. */
const MISNAMED_DEFAULTS = ['handles', 'requests', 'resources'].map((what) => `nodejs_active_${what}_total`);

/** A process's metrics, under its prefix. Asking twice for one name gives the same metric, so services can share a process. */
export class Metrics {
  readonly registry = new Registry();
  readonly #prefix: string;

  constructor(prefix: string) {
    this.#prefix = prefix;
    collectDefaultMetrics({ register: this.registry });
    for (const name of MISNAMED_DEFAULTS) this.registry.removeSingleMetric(name);
  }

  counter<L extends string>(name: string, help: string, labelNames: L[] = []): Counter<L> {
    const counter = this.#once(name, (common) => new Counter({ ...common, help, labelNames }));
    // promtool accepts a counter without this suffix only as a metric with no type.
    return name.endsWith('_total') ? counter : Object.assign(counter, { type: 'untyped' });
  }

  histogram<L extends string>(
    name: string,
    help: string,
    labelNames: L[] = [],
    buckets = DURATION_BUCKETS,
  ): Histogram<L> {
    return this.#once(name, (common) => new Histogram({ ...common, help, labelNames, buckets }));
  }

  boundCounter<L extends string>(name: string, help: string, labelNames: L[]): BoundMetric<L> {
    return this.#once(name, (common) => this.#register(new BoundMetric({ ...common, help }, labelNames)));
  }

  boundHistogram<L extends string>(name: string, help: string, labelNames: L[]): BoundMetric<L> {
    return this.#once(name, (common) =>
      this.#register(new BoundMetric({ ...common, help }, labelNames, DURATION_BUCKETS)),
    );
  }

  /** `read` runs at each scrape and sets every series: those that it leaves out disappear. */
  gauge<L extends string>(name: string, help: string, labelNames: L[], read: (gauge: Gauge<L>) => unknown): void {
    async function collect(this: Gauge<L>): Promise<void> {
      this.reset();
      // Without labels, a reset leaves a zero, which would pass for a reading.
      if (labelNames.length === 0) this.remove();
      await read(this);
    }
    const gauge = this.#once(name, (common) => new Gauge({ ...common, help, labelNames, collect }));
    // One of Kyverno's gauges is named like a counter, which promtool accepts only of a metric with no type.
    if (name.endsWith('_total')) Object.assign(gauge, { type: 'untyped' });
  }

  /** Of a metric, the registry uses only the name and `get`. */
  #register<L extends string>(metric: BoundMetric<L>): BoundMetric<L> {
    this.registry.registerMetric(metric as unknown as Metric);
    return metric;
  }

  #once<T>(shortName: string, create: (common: { name: string; registers: Registry[] }) => T): T {
    const name = `${this.#prefix}_${shortName}`;
    return (this.registry.getSingleMetric(name) as T | undefined) ?? create({ name, registers: [this.registry] });
  }
}
