/** Lets many callers share few reads. Each is answered by a read that began after its call, and so is as good as its own. */
export class FreshReads<T> {
  readonly #latest = new Map<string, { hasBegun: boolean; answer: Promise<T> }>();

  /** A shared read can fail for its first caller's reasons, such as an abort, so the others then read for themselves. */
  get(key: string, read: () => Promise<T>): Promise<T> {
    const latest = this.#latest.get(key);
    if (latest && !latest.hasBegun) return latest.answer.catch(read);
    const next = {
      hasBegun: false,
      answer: Promise.allSettled([latest?.answer]).then(() => {
        next.hasBegun = true;
        return read();
      }),
    };
    this.#latest.set(key, next);
    return next.answer;
  }
}
