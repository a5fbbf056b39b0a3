import { RateLimiter } from '@reeve/kube';
import type { Notice } from '@reeve/reporting';
import { pause } from '@reeve/runtime';

const LOOK_MS = 1_000;
/** For this long after a look that saw no fan-out, batches pass without another. */
const CALM_MS = 3_000;
/** Fewer new batches than this between two looks are a trickle, and no fan-out. */
const FAN_OUT_BATCHES = 4;
/** One fan-out after another must not keep reports away for good. */
const LONGEST_WAIT_MS = 600_000;

/** Keeps a fan-out's reports from slowing its outputs: they wait until it has passed, and then go at a limited rate. */
export class BulkPacing {
  readonly #limiter: RateLimiter;
  readonly #countWaiting: () => Promise<number>;
  readonly #stopping: AbortSignal;
  #look: Promise<void> | undefined;
  #calmUntil = -Infinity;

  /** `countWaiting` gives the number of batches on the bulk lane. */
  constructor(perSecond: number, countWaiting: () => Promise<number>, stopping: AbortSignal) {
    this.#stopping = stopping;
    this.#limiter = new RateLimiter({ qps: perSecond, burst: perSecond });
    this.#countWaiting = countWaiting;
  }

  /** Resolves when these notices may be filed, or the signal aborts. Never rejects. */
  async awaitTurn(notices: readonly Pick<Notice, 'at'>[], signal: AbortSignal): Promise<void> {
    const dueAt = Math.min(...notices.map(({ at }) => at)) + LONGEST_WAIT_MS;
    while (!signal.aborted && Date.now() < dueAt && performance.now() >= this.#calmUntil) {
      await (this.#look ??= this.#isFanningOut()
        .catch(() => false)
        .then((isBusy) => {
          if (!isBusy) this.#calmUntil = performance.now() + CALM_MS;
          this.#look = undefined;
        }));
    }
    await pause(Math.max(0, ...notices.map(() => this.#limiter.reserve(performance.now()))), signal);
  }

  async #isFanningOut(): Promise<boolean> {
    const before = await this.#countWaiting();
    await pause(LOOK_MS, this.#stopping);
    return (await this.#countWaiting()) >= before + FAN_OUT_BATCHES;
  }
}
