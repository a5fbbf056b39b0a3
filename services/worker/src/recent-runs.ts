const REMEMBERED_KEYS = 20_000;

/** The keys that this worker has run lately. It tells whether what a request says of its outputs may be out of date. */
export class RecentRuns {
  readonly #keys = new Set<string>();
  #since: number;

  constructor(since: number) {
    this.#since = since;
  }

  add(key: string, now = Date.now()): void {
    if (this.#keys.size >= REMEMBERED_KEYS) {
      this.#keys.clear();
      this.#since = now;
    }
    this.#keys.add(key);
  }

  /** False when the key has run, or when `time` is before what is remembered. */
  noneSince(key: string, time: number): boolean {
    return time > this.#since && !this.#keys.has(key);
  }
}
