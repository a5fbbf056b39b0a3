import { ACK_WAIT_MS, type QueueMessage } from '@reeve/bus';
import {
  MalformedRequestError,
  NewerFormatError,
  PARKED_RETRY_MS,
  parseRequest,
  reshardedSubject,
  subjectOf,
  type Delivery,
  type Lane,
  type RequestStore,
  type UpdateRequest,
} from '@reeve/requests';
import { messageOf, type Runtime } from '@reeve/runtime';

/** Enough to cover the events whose acknowledgement can be lost in one disconnection. */
const REMEMBERED_EVENTS = 10_000;
const EXTEND_EVERY_MS = ACK_WAIT_MS / 4;
const COPY_DELAY_MS = 1_000;

interface InHand {
  message: QueueMessage;
  since: number;
}

/** Turns messages into deliveries, each once, and keeps JetStream from delivering again what is still in hand. */
export class Intake {
  readonly #store: RequestStore;
  readonly #log: Runtime['log'];
  readonly #countUnreadable: () => void;
  readonly #inHand = new Map<number, InHand>();
  readonly #eventsInHand = new Set<string>();
  readonly #acknowledged = new Set<string>();

  constructor(store: RequestStore, { log, metrics, lifetime }: Runtime) {
    this.#store = store;
    this.#log = log;
    const unreadable = metrics.counter(
      'unreadable_messages_total',
      'Messages in the stream that are not UpdateRequests',
    );
    this.#countUnreadable = () => unreadable.inc();
    const timer = setInterval(() => {
      const old = performance.now() - EXTEND_EVERY_MS;
      for (const { message, since } of this.#inHand.values()) if (since < old) message.extend();
    }, EXTEND_EVERY_MS);
    lifetime.onEnd(() => clearInterval(timer));
  }

  /** `undefined` when the message needs no actor. `settled` is called once the message is off this worker's hands. */
  take(message: QueueMessage, lane: Lane, settled: () => void): Delivery | undefined {
    const held = this.#inHand.get(message.sequence);
    if (held?.message.text === message.text) {
      // Delivered again after a disconnection: the answer must go to the new connection.
      held.message = message;
      settled();
      return undefined;
    }
    let request: UpdateRequest;
    try {
      request = parseRequest(message.text);
      const subject = subjectOf(request, lane, this.#store.shards);
      if (subject !== reshardedSubject(message.subject, this.#store.shards)) {
        throw new MalformedRequestError(`this body belongs on the subject ${subject}`);
      }
      if (subject !== message.subject) return void this.#forward(message).finally(settled);
    } catch (error) {
      void this.#setAside(message, error).finally(settled);
      return undefined;
    }
    // An event that failed or was held moves to another lane, and that copy is no repeat of what was acknowledged.
    const event = request.event && `${request.id}/${lane}/${request.failure?.attempts ?? 0}`;
    if (event && this.#acknowledged.has(event)) {
      message.acknowledge();
      settled();
      return undefined;
    }
    if (event && this.#eventsInHand.has(event)) {
      // Woken while it runs. The copy is all that the stream has of it, so it stays until that run has been settled.
      message.release(COPY_DELAY_MS);
      settled();
      return undefined;
    }
    return { request, lane, message: this.#hold(message, event, settled) };
  }

  #hold(message: QueueMessage, event: string | undefined, settled: () => void): Delivery['message'] {
    const { sequence } = message;
    const held = { message, since: performance.now() };
    this.#inHand.set(sequence, held);
    if (event) this.#eventsInHand.add(event);
    const letGo = (): void => {
      if (event) this.#eventsInHand.delete(event);
      if (this.#inHand.get(sequence) === held) this.#inHand.delete(sequence);
      settled();
    };
    return {
      sequence,
      acknowledge: () => {
        held.message.acknowledge();
        if (event) this.#remember(event);
        letGo();
      },
      release: (delayMs) => {
        held.message.release(delayMs);
        letGo();
      },
    };
  }

  #remember(event: string): void {
    this.#acknowledged.add(event);
    for (const oldest of this.#acknowledged) {
      if (this.#acknowledged.size <= REMEMBERED_EVENTS) break;
      this.#acknowledged.delete(oldest);
    }
  }

  async #forward(message: QueueMessage): Promise<void> {
    try {
      await this.#store.forward(message);
      message.acknowledge();
    } catch (error) {
      this.#log.warn({ subject: message.subject, problem: messageOf(error) }, 'could not move a request to its shard');
      message.release(ACK_WAIT_MS);
    }
  }

  async #setAside(message: QueueMessage, error: unknown): Promise<void> {
    const { subject, sequence } = message;
    const keep = error instanceof NewerFormatError;
    this.#countUnreadable();
    this.#log.error(
      { subject, sequence, problem: messageOf(error) },
      'cannot read a message: see the bucket reeve-failures',
    );
    try {
      await this.#store.setAside({ subject, sequence, text: keep ? undefined : message.text }, messageOf(error));
      if (!keep) return message.acknowledge();
    } catch {
      // It stays in the stream, which is where an operator can then see it.
    }
    message.release(PARKED_RETRY_MS);
  }
}
