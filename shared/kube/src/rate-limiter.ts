export interface RateLimit {
  qps: number;
  burst: number;
}

/** A token bucket. Callers are served in the order in which they ask. */
export class RateLimiter {
  readonly #limit: RateLimit;
  #tokens: number;
  #countedAt: number | undefined;

  constructor(limit: RateLimit) {
    this.#limit = limit;
    this.#tokens = limit.burst;
  }

  /** Takes tokens, and says how many milliseconds must pass before they are used. */
  reserve(nowMs: number, tokens = 1): number {
    const { qps, burst } = this.#limit;
    const earned = ((nowMs - (this.#countedAt ?? nowMs)) * qps) / 1000;
    this.#tokens = Math.min(burst, this.#tokens + earned) - tokens;
    this.#countedAt = nowMs;
    return this.#tokens >= 0 ? 0 : (-this.#tokens * 1000) / qps;
  }

  /** Takes back a token whose caller gave up waiting, so that later callers do not wait for a call that was never made. */
  release(): void {
    this.#tokens++;
  }
}
