import { runFeed, type QueueMessage } from '@reeve/bus';
import { finished, type UpdateRequestActor } from '@reeve/machines';
import { LANES, requestKey, type Delivery, type Lane, type RequestStore } from '@reeve/requests';
import { messageOf, repeat, type Logger } from '@reeve/runtime';
import type { FailureIndex } from '../failure-index.ts';
import type { Intake } from '../intake.ts';

export interface ShardOptions {
  store: RequestStore;
  intake: Intake;
  failures: FailureIndex;
  /** How many deliveries of a lane one shard may have in hand, just now. */
  windowOf(lane: Lane): number;
  sweepPeriodMs: number;
  createActor(key: string, first: Delivery): UpdateRequestActor;
  /** False from the moment that the worker's Lease lapses. */
  mayWork(): boolean;
  onRescued(count: number): void;
  log: Logger;
}

/** Deliveries that may be held outside the lanes' windows. */
const MAX_IN_LINE = 256;

/** A shard for as long as this worker holds it: its three consumers, and an actor for each key that has work in hand. */
export class HeldShard {
  readonly actors = new Map<string, UpdateRequestActor>();
  readonly since = Date.now();
  readonly #options: ShardOptions;
  readonly #closing = new AbortController();
  #inLine = 0;

  constructor(shard: number, options: ShardOptions) {
    this.#options = options;
    const { store, log } = options;
    const { signal } = this.#closing;
    const onError = (error: unknown): void => {
      if (store.bus.connected) log.warn({ shard, problem: messageOf(error) }, 'trouble with the stream');
    };
    const consumers = LANES.map((lane) => {
      const consumer = store.consumer(shard, lane);
      void runFeed(
        {
          consumer,
          window: () => options.windowOf(lane),
          awaitConnection: () => store.bus.awaitConnection(signal),
          receive: (message, settled) => this.#receive(message, lane, settled),
          onError,
        },
        signal,
      );
      return consumer;
    });
    const sweep = async (): Promise<void> => {
      await store.bus.awaitConnection(signal);
      for (const consumer of consumers) options.onRescued(await consumer.rescueStranded());
      await options.failures.removeStale(shard);
    };
    void repeat(sweep, options.sweepPeriodMs, { signal, onError });
  }

  /** Resolves once the runs in progress have finished. Everything else goes back to the stream. */
  async drain(): Promise<void> {
    this.#closing.abort();
    const actors = [...this.actors.values()];
    const done = Promise.allSettled(actors.map(finished));
    for (const actor of actors) actor.send({ type: 'SHARD_DRAINING' });
    await done;
  }

  /** Aborts the runs in progress too. */
  abandon(): void {
    this.#closing.abort();
    for (const actor of [...this.actors.values()]) actor.send({ type: 'SHARD_LOST' });
  }

  /** What waits behind another run of its key gives its place in the window back, or one slow run would stop the lane. */
  #receive(message: QueueMessage, lane: Lane, freePlace: () => void): void {
    let settled = freePlace;
    const delivery = this.#options.intake.take(message, lane, () => settled());
    if (!delivery) return;
    if (this.actors.has(requestKey(delivery.request)) && this.#inLine < MAX_IN_LINE) {
      this.#inLine++;
      settled = () => void this.#inLine--;
      freePlace();
    }
    this.#deliver(delivery);
  }

  #deliver(delivery: Delivery): void {
    if (this.#closing.signal.aborted || !this.#options.mayWork()) return delivery.message.release();
    const key = requestKey(delivery.request);
    const running = this.actors.get(key);
    if (running) return running.send({ type: 'DELIVERED', delivery });
    const actor = this.#options.createActor(key, delivery);
    this.actors.set(key, actor);
    // With no error handler, a fault in the machine itself ends the process, and JetStream delivers its work again.
    actor.subscribe({ complete: () => this.actors.delete(key) });
    actor.start();
  }
}
