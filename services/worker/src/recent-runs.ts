import { createHash } from 'node:crypto';

/** With these, a full filter takes about one in 500 keys that have not run for one that has. */
const BITS = 2 ** 23;
const BITS_A_KEY = 4;
const REMEMBERED_KEYS = 500_000;

function bitsOf(key: string): number[] {
  const digest = createHash('sha256').update(key).digest();
  // The digest's first word chooses the shard, and so is much alike for all the keys of one worker.
  return Array.from({ length: BITS_A_KEY }, (_, index) => digest.readUInt32BE(4 * (index + 1)) % BITS);
}

/**
 * The keys that this worker has run lately. It tells whether what a request says of its outputs may be out of date.
 * A Bloom filter holds a long fan-out in 1 MiB, and errs only towards a read that was not needed.
 */
export class RecentRuns {
  readonly #filter = new Uint8Array(BITS / 8);
  readonly #capacity: number;
  #size = 0;
  #since: number;

  constructor(since: number, capacity = REMEMBERED_KEYS) {
    this.#since = since;
    this.#capacity = capacity;
  }

  /** Says whether this run is surely the first of its key since `time`. It is not, if that is before what is remembered. */
  noteRun(key: string, time: number, now = Date.now()): boolean {
    const bits = bitsOf(key);
    if (bits.every((bit) => (this.#filter[bit >> 3] ?? 0) & (1 << (bit & 7)))) return false;
    const isRemembered = time > this.#since;
    if (++this.#size > this.#capacity) {
      this.#filter.fill(0);
      this.#size = 1;
      this.#since = now;
    }
    for (const bit of bits) this.#filter[bit >> 3] = (this.#filter[bit >> 3] ?? 0) | (1 << (bit & 7));
    return isRemembered;
  }
}
