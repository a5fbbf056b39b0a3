import { keepTrying, messageOf, pause, Slots, type Logger } from '@reeve/runtime';
import { RefusedMessageError, type Channel } from './channel.ts';
import type { Errand, Ledger } from './ledger.ts';
import type { Message } from './message.ts';
import type { NotifierMeters } from './meters.ts';
import { digestOf } from './notification.ts';

export interface CourierOptions {
  ledger: Ledger;
  meters: NotifierMeters;
  log: Pick<Logger, 'warn'>;
  /** Aborts whatever is still on its way. */
  signal: AbortSignal;
  retryDelaysMs?: readonly number[];
}

const WORKERS = 3;
const MAX_WAITING = 100;
/** A flood of changes may fill only this much of a queue, so that it keeps no blocked workload from being told. */
const MAX_WAITING_FOR_CHANGES = 50;
const RETRY_DELAYS_MS = [1_000, 2_000];
const REST_AFTER_FAILURE_MS = 60_000;

/** Takes messages to their channels. Each channel has its own queue, so that a slow one holds up no other. */
export class Courier {
  readonly #options: CourierOptions;
  readonly #queues = new Map<string, { slots: Slots; size: number }>();
  readonly #underway = new Map<string, Promise<void>>();

  constructor(options: CourierOptions) {
    this.#options = options;
  }

  isCarrying({ key }: Errand): boolean {
    return this.#underway.has(key);
  }

  /** Resolves when all that has been taken so far is delivered or given up. */
  async idle(): Promise<void> {
    await Promise.all(this.#underway.values());
  }

  /** Returns at once. */
  take(errand: Errand, message: Message, channel: Channel): void {
    if (this.isCarrying(errand)) return;
    const queue = this.#queues.get(channel.id) ?? { slots: new Slots(WORKERS), size: 0 };
    if (queue.size >= WORKERS + (message.workload ? MAX_WAITING : MAX_WAITING_FOR_CHANGES))
      return this.#options.meters.lost('queue_full', channel);
    this.#queues.set(channel.id, queue);
    queue.size++;
    const delivery = queue.slots
      .run(() => this.#deliver(errand, message, channel))
      .catch((error: unknown) => this.#giveUp(errand, channel, error))
      .finally(() => {
        this.#underway.delete(errand.key);
        if (--queue.size === 0) this.#queues.delete(channel.id);
      });
    this.#underway.set(errand.key, delivery);
  }

  async #deliver(errand: Errand, message: Message, channel: Channel): Promise<void> {
    const { ledger, meters, signal, retryDelaysMs = RETRY_DELAYS_MS } = this.#options;
    const onError = (error: unknown): void => this.#warn(error, 'cannot record a notification');
    let deliveryId: string | undefined;
    for (const delayMs of [...retryDelaysMs, undefined]) {
      const claimedAt = await keepTrying(() => ledger.claim(errand), { signal, onError });
      if (claimedAt === undefined) return;
      deliveryId ??= digestOf(errand.key, errand.revision, claimedAt);
      const startedAt = performance.now();
      const failure = await channel.send(message, deliveryId, signal).then(
        () => undefined,
        (error: unknown) => ({ error }),
      );
      const seconds = (performance.now() - startedAt) / 1_000;
      if (!failure) {
        meters.attempted(channel, 'success', seconds);
        meters.sent(channel);
        return ledger.confirm(errand, claimedAt).catch(onError);
      }
      // A request that was cut off may have arrived, so its claim stays. So does one under which a repeat is harmless.
      signal.throwIfAborted();
      if (!channel.isIdempotent) await ledger.release(errand).catch(onError);
      const isLast = delayMs === undefined || failure.error instanceof RefusedMessageError;
      meters.attempted(channel, isLast ? 'error' : 'retry', seconds);
      if (isLast) throw failure.error;
      await pause(delayMs, signal);
    }
  }

  #giveUp(errand: Errand, channel: Channel, error: unknown): void {
    const { ledger, meters, signal } = this.#options;
    ledger.rest(errand, REST_AFTER_FAILURE_MS);
    meters.lost('failed', channel);
    if (!signal.aborted) this.#warn(error, `could not notify ${channel.label}`);
  }

  #warn(error: unknown, what: string): void {
    this.#options.log.warn({ problem: messageOf(error) }, what);
  }
}
