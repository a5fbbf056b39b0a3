type Labels<L extends string> = Readonly<Record<L, string>>;
type Sample = { metricName?: string; labels: Record<string, string | number>; value: number };

/** One set of labels. Counting or observing is a few additions. */
export class Series {
  count = 0;
  sum = 0;
  /** For each bound, the observations that it is the lowest bound of. */
  readonly buckets: number[];
  readonly #bounds: readonly number[];

  constructor(bounds: readonly number[]) {
    this.#bounds = bounds;
    this.buckets = bounds.map(() => 0);
  }

  observe(value: number): void {
    this.count++;
    this.sum += value;
    for (let index = 0; index < this.#bounds.length; index++) {
      if (value > (this.#bounds[index] ?? 0)) continue;
      this.buckets[index] = (this.buckets[index] ?? 0) + 1;
      return;
    }
  }
}

/** A counter or histogram for a hot path. prom-client's own hash their labels at each use, even when they are bound. */
export class BoundMetric<L extends string> {
  readonly name: string;
  readonly help: string;
  readonly type: 'counter' | 'histogram';
  readonly #labelNames: readonly L[];
  readonly #bounds: readonly number[];
  readonly #series = new Map<string, { labels: Labels<L>; series: Series }>();

  /** With `bounds`, a histogram. */
  constructor({ name, help }: { name: string; help: string }, labelNames: readonly L[], bounds?: readonly number[]) {
    this.name = name;
    this.help = help;
    this.type = bounds ? 'histogram' : 'counter';
    this.#labelNames = labelNames;
    this.#bounds = bounds ?? [];
  }

  get size(): number {
    return this.#series.size;
  }

  /** The series with these labels, if it has been bound. Labels that the metric does not have are passed over. */
  find(labels: Labels<L>): Series | undefined {
    return this.#series.get(this.#keyOf(labels))?.series;
  }

  bind(given: Labels<L>): Series {
    const known = this.find(given);
    if (known) return known;
    const labels = Object.fromEntries(this.#labelNames.map((name) => [name, given[name]])) as Labels<L>;
    const series = new Series(this.#bounds);
    this.#series.set(this.#keyOf(given), { labels, series });
    return series;
  }

  forget(selects: (labels: Labels<L>) => boolean): void {
    for (const [key, { labels }] of this.#series) if (selects(labels)) this.#series.delete(key);
  }

  /** What prom-client's registry calls at each scrape. */
  get(): { name: string; help: string; type: string; values: Sample[] } {
    const values = [...this.#series.values()].flatMap(({ labels, series }) =>
      this.type === 'counter' ? [{ labels, value: series.count }] : this.#samplesOf(labels, series),
    );
    return { name: this.name, help: this.help, type: this.type, values };
  }

  #keyOf(labels: Labels<L>): string {
    return JSON.stringify(this.#labelNames.map((name) => labels[name]));
  }

  #samplesOf(labels: Labels<L>, { count, sum, buckets }: Series): Sample[] {
    let below = 0;
    const bucket = (le: number | string, value: number): Sample => ({
      metricName: `${this.name}_bucket`,
      labels: { le, ...labels },
      value,
    });
    return [
      ...this.#bounds.map((bound, index) => bucket(bound, (below += buckets[index] ?? 0))),
      bucket('+Inf', count),
      { metricName: `${this.name}_sum`, labels, value: sum },
      { metricName: `${this.name}_count`, labels, value: count },
    ];
  }
}
