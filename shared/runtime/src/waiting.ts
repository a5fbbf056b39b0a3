import { setTimeout as sleep } from 'node:timers/promises';

export function messageOf(error: unknown): string {
  if (error instanceof AggregateError && !error.message) return error.errors.map(messageOf).join('; ');
  return error instanceof Error ? error.message : String(error);
}

/** Waits for `ms`, or until the signal aborts. Never rejects. */
export function pause(ms: number, signal: AbortSignal): Promise<void> {
  return sleep(ms, undefined, { signal }).catch(() => undefined);
}

export interface RetryOptions {
  signal: AbortSignal;
  onError(error: unknown): void;
  maxDelayMs?: number;
}

/** Tries until `attempt` succeeds, with a doubling pause. Rejects only when the signal aborts. */
export async function keepTrying<T>(attempt: () => Promise<T>, options: RetryOptions): Promise<T> {
  const { signal, maxDelayMs = 2_000 } = options;
  for (let delayMs = 100; ; delayMs = Math.min(delayMs * 2, maxDelayMs)) {
    signal.throwIfAborted();
    try {
      return await attempt();
    } catch (error) {
      if (!signal.aborted) options.onError(error);
      await pause(delayMs, signal);
    }
  }
}

/** Runs `round` again and again, with `pauseMs` after each, until the signal aborts. Never rejects. */
export async function repeat(round: () => Promise<unknown>, pauseMs: number, options: RetryOptions): Promise<void> {
  while (!options.signal.aborted) {
    await keepTrying(round, options).catch(() => undefined);
    await pause(pauseMs, options.signal);
  }
}

/** Lets tasks sleep until something that they look at has changed. */
export class Wakeup {
  readonly #sleepers = new Set<() => void>();

  notify(): void {
    for (const wake of [...this.#sleepers]) wake();
  }

  /** Resolves once `condition` holds, which is checked now and at each `notify`. Rejects when the signal aborts. */
  async until(condition: () => boolean, signal: AbortSignal): Promise<void> {
    while (!condition()) {
      signal.throwIfAborted();
      await new Promise<void>((resolve) => {
        const wake = (): void => {
          this.#sleepers.delete(wake);
          signal.removeEventListener('abort', wake);
          resolve();
        };
        this.#sleepers.add(wake);
        signal.addEventListener('abort', wake);
      });
    }
  }
}
