import { KeyFilter } from './key-filter.ts';

const REMEMBERED_KEYS = 500_000;

/**
 * The keys that this worker has run lately. It tells whether what a request says of its outputs may be out of date, and
 * errs only towards a read that was not needed.
 */
export class RecentRuns {
  readonly #capacity: number;
  #keys = new KeyFilter();
  #size = 0;
  #since: number;

  constructor(since: number, capacity = REMEMBERED_KEYS) {
    this.#since = since;
    this.#capacity = capacity;
  }

  /** Says whether this run is surely the first of its key since `time`. It is not, if that is before what is remembered. */
  noteRun(key: string, time: number, now = Date.now()): boolean {
    if (this.#size >= this.#capacity) {
      this.#keys = new KeyFilter();
      this.#size = 0;
      this.#since = now;
    }
    const isNew = this.#keys.add(key);
    if (isNew) this.#size++;
    return isNew && time > this.#since;
  }
}
