/** Lets those who ask the same thing at the same time share one piece of work. Nothing is kept once it has ended. */
export class SharedWork {
  readonly #running = new Map<string, Promise<unknown>>();

  /** Once an asker gives up, the work is taken to hang: it goes on, but the next to ask starts afresh. */
  join<T>(question: unknown[], gaveUp: AbortSignal | undefined, work: () => Promise<T>): Promise<T> {
    const key = JSON.stringify(question);
    const running = (this.#running.get(key) as Promise<T> | undefined) ?? work();
    this.#running.set(key, running);
    const forget = (): void => void (this.#running.get(key) === running && this.#running.delete(key));
    gaveUp?.addEventListener('abort', forget, { once: true });
    return running.finally(forget);
  }
}
