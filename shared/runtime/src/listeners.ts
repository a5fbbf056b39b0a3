/** Functions that are told of a change, each until its signal aborts. */
export class Listeners<TNews extends unknown[] = []> {
  readonly #listeners = new Set<(...news: TNews) => void>();

  add(listener: (...news: TNews) => void, signal: AbortSignal): void {
    if (signal.aborted) return;
    this.#listeners.add(listener);
    signal.addEventListener('abort', () => this.#listeners.delete(listener), { once: true });
  }

  tell(...news: TNews): void {
    for (const listener of this.#listeners) listener(...news);
  }
}
