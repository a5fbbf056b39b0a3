import { keepTrying, Wakeup } from '@reeve/runtime';
import { MessageTooLargeError } from './work-queue.ts';

const BATCH_SIZE = 32;

/** What NATS has not yet acknowledged. It is held in memory, up to a limit, and sent until it is stored. */
export class Outbox<T> {
  readonly #publish: (message: T) => Promise<unknown>;
  readonly #maxBytes: number;
  readonly #onTooLarge: (message: T) => void;
  readonly #waiting = new Map<T, number>();
  readonly #changed = new Wakeup();
  #bytes = 0;

  /** NATS tells its size limit only once it is connected. A message that proves to be past it is given up. */
  constructor(publish: (message: T) => Promise<unknown>, maxBytes: number, onTooLarge: (message: T) => void) {
    this.#onTooLarge = onTooLarge;
    this.#publish = publish;
    this.#maxBytes = maxBytes;
  }

  get size(): number {
    return this.#waiting.size;
  }

  /** False when there is no room. */
  add(message: T, bytes = Buffer.byteLength(JSON.stringify(message))): boolean {
    if (this.#bytes + bytes > this.#maxBytes) return false;
    this.#bytes += bytes;
    this.#waiting.set(message, bytes);
    this.#changed.notify();
    return true;
  }

  /** Sends whatever is added, until the signal aborts. Never rejects. */
  async send(signal: AbortSignal): Promise<void> {
    const retry = { signal, maxDelayMs: 500, onError: () => undefined };
    try {
      for (;;) {
        await this.#changed.until(() => this.size > 0, signal);
        await keepTrying(() => this.#sendBatch(), retry);
      }
    } catch {
      // Only an abort ends the loop.
    }
  }

  /** Starts `send`. Gives what stops it, after a last chance of `graceMs` to empty the outbox. */
  start(): (graceMs: number) => Promise<void> {
    const sending = new AbortController();
    void this.send(sending.signal);
    return async (graceMs) => {
      const giveUp = setTimeout(() => sending.abort(), graceMs);
      await this.emptied(sending.signal);
      clearTimeout(giveUp);
      sending.abort();
    };
  }

  /** Resolves when the outbox is empty, or the signal aborts. */
  async emptied(signal: AbortSignal): Promise<void> {
    await this.#changed.until(() => this.size === 0, signal).catch(() => undefined);
  }

  async #sendBatch(): Promise<void> {
    const sending: Promise<void>[] = [];
    for (const [message, bytes] of this.#waiting) {
      const stored = this.#publish(message).catch((error: unknown) => {
        if (!(error instanceof MessageTooLargeError)) throw error;
        this.#onTooLarge(message);
      });
      const sent = stored.then(() => {
        if (this.#waiting.delete(message)) this.#bytes -= bytes;
        this.#changed.notify();
      });
      if (sending.push(sent) === BATCH_SIZE) break;
    }
    // Every answer is awaited, so that the next batch repeats nothing that is still on its way.
    if ((await Promise.allSettled(sending)).some(({ status }) => status === 'rejected'))
      throw new Error('not all were stored');
  }
}
