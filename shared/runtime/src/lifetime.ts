import { setMaxListeners } from 'node:events';

/** The span for which something runs, and what must be undone when it ends. */
export class Lifetime {
  readonly #controller = new AbortController();
  readonly #steps: (() => unknown)[] = [];
  #over = false;
  #ended: Promise<void> | undefined;

  constructor() {
    setMaxListeners(0, this.#controller.signal);
  }

  /** Aborts as the end begins. */
  get signal(): AbortSignal {
    return this.#controller.signal;
  }

  /** Steps run one at a time, the last added first, so each can still use what was started before it. */
  onEnd(step: () => unknown): void {
    // Start-up can still be adding steps when a signal has already ended it.
    if (this.#over) void step();
    else this.#steps.push(step);
  }

  /** Runs every step even when some fail, and then rejects with their errors. */
  end(): Promise<void> {
    return (this.#ended ??= this.#runSteps());
  }

  async #runSteps(): Promise<void> {
    this.#controller.abort();
    const errors: unknown[] = [];
    for (let step = this.#steps.pop(); step; step = this.#steps.pop()) {
      try {
        await step();
      } catch (error) {
        errors.push(error);
      }
    }
    this.#over = true;
    if (errors.length > 0) throw new AggregateError(errors, 'could not stop cleanly');
  }
}
