import { RateLimiter } from '@reeve/kube';
import type { Notice } from '@reeve/reporting';
import { pause } from '@reeve/runtime';

const LOOK_MS = 1_000;
/** Fewer new batches than this between two looks are a trickle, and no fan-out. */
const FAN_OUT_BATCHES = 4;
/** One fan-out after another must not keep reports away for good. */
const LONGEST_WAIT_MS = 600_000;

/** Keeps a fan-out's reports from slowing its outputs: they wait until it has passed, and then go at a limited rate. */
export class BulkPacing {
  readonly #limiter: RateLimiter;
  readonly #countWaiting: () => Promise<number>;
  #look: Promise<boolean> | undefined;

  /** `countWaiting` gives the number of batches on the bulk lane. */
  constructor(perSecond: number, countWaiting: () => Promise<number>) {
    this.#limiter = new RateLimiter({ qps: perSecond, burst: perSecond });
    this.#countWaiting = countWaiting;
  }

  /** Resolves when these notices may be filed, or the signal aborts. Never rejects. */
  async awaitTurn(notices: readonly Pick<Notice, 'at'>[], signal: AbortSignal): Promise<void> {
    const dueAt = Math.min(...notices.map(({ at }) => at)) + LONGEST_WAIT_MS;
    while (!signal.aborted && Date.now() < dueAt) {
      this.#look ??= this.#isFanningOut(signal)
        .catch(() => false)
        .finally(() => (this.#look = undefined));
      if (!(await this.#look)) break;
    }
    await pause(Math.max(0, ...notices.map(() => this.#limiter.reserve(performance.now()))), signal);
  }

  async #isFanningOut(signal: AbortSignal): Promise<boolean> {
    const before = await this.#countWaiting();
    await pause(LOOK_MS, signal);
    return (await this.#countWaiting()) >= before + FAN_OUT_BATCHES;
  }
}
