import { MessageTooLargeError } from '@reeve/bus';
import type { RequestStore, UpdateRequest } from '@reeve/requests';
import { keepTrying, Wakeup } from '@reeve/runtime';

const BATCH_SIZE = 32;

/** Admitted work that NATS has not yet acknowledged. It is held in memory, up to a limit, and sent until it is stored. */
export class Outbox {
  readonly #store: Pick<RequestStore, 'publish'>;
  readonly #maxBytes: number;
  readonly #onTooLarge: (request: UpdateRequest) => void;
  readonly #waiting = new Map<UpdateRequest, number>();
  readonly #changed = new Wakeup();
  #bytes = 0;

  /** NATS tells its size limit only once it is connected. A request that proves to be past it is given up. */
  constructor(store: Pick<RequestStore, 'publish'>, maxBytes: number, onTooLarge: (request: UpdateRequest) => void) {
    this.#onTooLarge = onTooLarge;
    this.#store = store;
    this.#maxBytes = maxBytes;
  }

  get size(): number {
    return this.#waiting.size;
  }

  /** False when there is no room. */
  add(request: UpdateRequest): boolean {
    const bytes = Buffer.byteLength(JSON.stringify(request));
    if (this.#bytes + bytes > this.#maxBytes) return false;
    this.#bytes += bytes;
    this.#waiting.set(request, bytes);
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

  /** Resolves when the outbox is empty, or the signal aborts. */
  async emptied(signal: AbortSignal): Promise<void> {
    await this.#changed.until(() => this.size === 0, signal).catch(() => undefined);
  }

  async #sendBatch(): Promise<void> {
    const sending: Promise<void>[] = [];
    for (const [request, bytes] of this.#waiting) {
      const stored = this.#store.publish(request, 'live').catch((error: unknown) => {
        if (!(error instanceof MessageTooLargeError)) throw error;
        this.#onTooLarge(request);
      });
      const sent = stored.then(() => {
        if (this.#waiting.delete(request)) this.#bytes -= bytes;
        this.#changed.notify();
      });
      if (sending.push(sent) === BATCH_SIZE) break;
    }
    // Every answer is awaited, so that the next batch repeats nothing that is still on its way.
    if ((await Promise.allSettled(sending)).some(({ status }) => status === 'rejected'))
      throw new Error('not all were stored');
  }
}
