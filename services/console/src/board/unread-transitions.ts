/** In characters. It holds some 20,000 transitions. */
const LIMIT = 8_000_000;

type Unread = { text: string; at: number };

/** Announcements as they came. Reading them waits for a viewer, so a fan-out that nobody watches costs little. */
export class UnreadTransitions {
  readonly #limit: number;
  #older: Unread[] = [];
  #newer: Unread[] = [];
  #newerSize = 0;

  constructor(limit = LIMIT) {
    this.#limit = limit;
  }

  /** At the limit, the older half is forgotten. */
  add(text: string, at: number): void {
    if (this.#newerSize + text.length > this.#limit / 2) {
      [this.#older, this.#newer] = [this.#newer, []];
      this.#newerSize = 0;
    }
    this.#newer.push({ text, at });
    this.#newerSize += text.length;
  }

  /** Oldest first. */
  take(): Unread[] {
    const all = [...this.#older, ...this.#newer];
    [this.#older, this.#newer] = [[], []];
    this.#newerSize = 0;
    return all;
  }
}
