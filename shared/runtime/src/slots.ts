/** A budget of concurrent work, granted in the order in which it was asked for. */
export class Slots {
  #size: number;
  readonly #holders = new Set<unknown>();
  readonly #waiting = new Map<unknown, () => void>();

  constructor(size: number) {
    this.#size = size;
  }

  get busy(): number {
    return this.#holders.size;
  }

  get size(): number {
    return this.#size;
  }

  /** Those who hold a slot keep it. */
  resize(size: number): void {
    this.#size = size;
    while (this.#waiting.size > 0 && this.#holders.size < this.#size) this.#grantNext();
  }

  /** Calls `grant` now if a slot is free, and otherwise when one is. */
  request(owner: unknown, grant: () => void): void {
    this.#waiting.set(owner, grant);
    this.#grantNext();
  }

  /** Frees the owner's slot, or takes it out of the line. Does nothing for a stranger. */
  release(owner: unknown): void {
    this.#waiting.delete(owner);
    if (this.#holders.delete(owner)) this.#grantNext();
  }

  async run<T>(task: () => Promise<T>): Promise<T> {
    const owner = {};
    await new Promise<void>((resolve) => this.request(owner, resolve));
    try {
      return await task();
    } finally {
      this.release(owner);
    }
  }

  #grantNext(): void {
    const next = this.#waiting.entries().next().value;
    if (!next || this.#holders.size >= this.#size) return;
    const [owner, grant] = next;
    this.#waiting.delete(owner);
    this.#holders.add(owner);
    grant();
  }
}
