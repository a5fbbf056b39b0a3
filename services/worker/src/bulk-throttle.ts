import { Slots } from '@reeve/runtime';

/** A read of one object that takes longer has waited behind other work: in the API server, or in this process. */
const SLOW_READ_MS = 75;
/** For this long after live work, more is expected. */
const LIVE_MEMORY_MS = 3_000;
const CAUTIOUS_STEP_MS = 500;
const FEWEST_RUNS = 2;
/** Fewer messages are not worth a call to NATS. */
const SMALLEST_FETCH = 8;
/** With less than this share of its Lease left, a worker's renewals are taking long enough to put the Lease at risk. */
const LOW_LEASE_SHARE = 0.5;
/** Enough to keep a strained API server busy. */
const STRAINED_RUNS = 8;
const STRAIN_MEMORY_MS = 60_000;

/**
 * Sizes the bulk lane's slots. Slots of their own do not keep live work prompt when a fan-out saturates the API server,
 * so the lane shrinks when live work meets delay, and grows back: slowly beside live work, and quickly without any.
 * It also shrinks when the worker's Lease runs low, since every service's Lease waits behind the same writes.
 */
export class BulkThrottle {
  readonly slots: Slots;
  readonly #most: number;
  readonly #least: number;
  #cautiousUntil = -Infinity;
  #changedAt = -Infinity;

  constructor(concurrency: number) {
    this.slots = new Slots(concurrency);
    this.#most = concurrency;
    this.#least = Math.min(FEWEST_RUNS, concurrency);
  }

  /** The deliveries that a shard may have in hand. Each costs an actor, so a narrow lane does not take in a fan-out at once. */
  get window(): number {
    return 2 * Math.max(this.slots.size, Math.min(SMALLEST_FETCH, this.#most));
  }

  noteLiveRead(durationMs: number, now = performance.now()): void {
    this.#beCautious(now + LIVE_MEMORY_MS);
    // A fan-out that starts beside live work starts small.
    if (this.slots.busy === 0) this.#resize(this.#least, now);
    else if (durationMs > SLOW_READ_MS) this.#resize(Math.floor(this.slots.size / 2), now);
  }

  /** `leaseShare` is how much of the Lease's duration is left as the run ends. */
  noteBulkRun(leaseShare: number, now = performance.now()): void {
    if (leaseShare < LOW_LEASE_SHARE) {
      this.#beCautious(now + STRAIN_MEMORY_MS);
      this.#resize(Math.min(this.slots.size, STRAINED_RUNS), now);
    } else if (now > this.#cautiousUntil || now - this.#changedAt >= CAUTIOUS_STEP_MS)
      this.#resize(this.slots.size + 1, now);
  }

  #beCautious(until: number): void {
    this.#cautiousUntil = Math.max(this.#cautiousUntil, until);
  }

  #resize(size: number, now: number): void {
    this.#changedAt = now;
    this.slots.resize(Math.min(Math.max(size, this.#least), this.#most));
  }
}
