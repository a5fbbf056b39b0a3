import { setImmediate as nextTurn } from 'node:timers/promises';
import { RateLimiter } from '@reeve/kube';
import { duration, integer, pause, Wakeup, type SettingSpecs, type SettingsOf } from '@reeve/runtime';

export const reportSettings = {
  reportDebounce: duration('10s', "Least time between two writes of one namespace's ConstraintReport"),
  reportWorkers: integer(3, [1, 64], 'ConstraintReports that are written at a time'),
  constraintReportsPerSecond: integer(
    10,
    [1, 10_000],
    'ConstraintReports written in a second, at most; a large or slow one counts as several',
  ),
} satisfies SettingSpecs;

/** What a write costs the API server and etcd follows its size, so a large report takes several turns. */
const BYTES_A_TURN = 32 * 2 ** 10;
/** A slow write shows that the API server has more urgent work. Its turns count again for each span of this length. */
const PROMPT_WRITE_MS = 250;
const MOST_SPANS = 10;

export interface ReportQueueOptions {
  settings: SettingsOf<typeof reportSettings>;
  /** Resolves with the bytes that it wrote: 0 when it made no request. */
  refresh(namespace: string): Promise<number>;
  onError(error: unknown, namespace: string): void;
}

/** The namespaces whose reports may be stale. None is ever dropped: one that is marked too soon after a write waits. */
export class ReportQueue {
  readonly #options: ReportQueueOptions;
  readonly #limiter: RateLimiter;
  readonly #due = new Set<string>();
  /** Those that are being written or were just now, each with whether it has been marked since. */
  readonly #resting = new Map<string, boolean>();
  readonly #changed = new Wakeup();

  constructor(options: ReportQueueOptions) {
    this.#options = options;
    const qps = options.settings.constraintReportsPerSecond;
    this.#limiter = new RateLimiter({ qps, burst: qps });
  }

  mark(namespace: string): void {
    if (this.#resting.has(namespace)) return void this.#resting.set(namespace, true);
    this.#due.add(namespace);
    this.#changed.notify();
  }

  /** Works until the signal aborts. Never rejects. */
  async run(signal: AbortSignal): Promise<void> {
    await Promise.allSettled(Array.from({ length: this.#options.settings.reportWorkers }, () => this.#work(signal)));
  }

  async #work(signal: AbortSignal): Promise<never> {
    for (;;) {
      await this.#changed.until(() => this.#due.size > 0, signal);
      // Comparing thousands of reports makes no call, and must not keep queries waiting.
      await nextTurn(undefined, { signal });
      const [namespace] = this.#due;
      if (namespace === undefined) continue;
      this.#due.delete(namespace);
      this.#resting.set(namespace, false);
      const turns = await this.#refresh(namespace, signal);
      if (turns > 0) {
        void pause(this.#options.settings.reportDebounce, signal).then(() => this.#wake(namespace));
        await pause(this.#limiter.reserve(performance.now(), turns), signal);
      } else this.#wake(namespace);
    }
  }

  /** Resolves with the turns that it took. A failure counts as a write, so that it is tried again at the same pace. */
  async #refresh(namespace: string, signal: AbortSignal): Promise<number> {
    try {
      const startedAt = performance.now();
      const bytes = await this.#options.refresh(namespace);
      const spans = Math.min(1 + Math.floor((performance.now() - startedAt) / PROMPT_WRITE_MS), MOST_SPANS);
      return Math.ceil(bytes / BYTES_A_TURN) * spans;
    } catch (error) {
      if (!signal.aborted) this.#options.onError(error, namespace);
      this.mark(namespace);
      return 1;
    }
  }

  #wake(namespace: string): void {
    const isMarked = this.#resting.get(namespace);
    this.#resting.delete(namespace);
    if (isMarked) this.mark(namespace);
  }
}
