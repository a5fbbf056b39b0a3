import { AckPolicy, nanos, type Consumer, type JsMsg } from 'nats';
import type { Session } from './bus.ts';
import { hasCode, JetStreamCode, Provisioned } from './provision.ts';
import type { WorkQueue } from './work-queue.ts';

/** A delivered message. Its answers are not confirmed: one that is lost leads to another delivery. */
export interface QueueMessage {
  sequence: number;
  subject: string;
  text: string;
  acknowledge(): void;
  /** Gives the message back, to be delivered again after `delayMs`. */
  release(delayMs?: number): void;
  /** Says that work goes on, which puts off redelivery by `ACK_WAIT_MS`. */
  extend(): void;
}

/** How soon the messages of a consumer that died are delivered again. */
export const ACK_WAIT_MS = 10_000;
const FETCH_EXPIRY_MS = 5_000;

function toQueueMessage(message: JsMsg, { connection }: Session): QueueMessage {
  const answer = (send: () => void): void => (connection.isClosed() ? undefined : send());
  return {
    sequence: message.seq,
    subject: message.subject,
    text: message.string(),
    acknowledge: () => answer(() => message.ack()),
    release: (delayMs) => answer(() => message.nak(delayMs && Math.ceil(delayMs))),
    extend: () => answer(() => message.working()),
  };
}

/** A durable pull consumer of part of a work queue. */
export class QueueConsumer {
  readonly filter: string;
  readonly #queue: WorkQueue;
  readonly #consumer: Provisioned<Consumer>;
  #suspect: number | undefined;

  constructor(queue: WorkQueue, name: string, filter: string) {
    this.filter = filter;
    this.#queue = queue;
    this.#consumer = new Provisioned(queue.bus, `the consumer ${name}`, async ({ stream, manager }) => {
      await queue.ensure();
      try {
        return await stream.consumers.get(queue.name, name);
      } catch (error) {
        if (!hasCode(error, JetStreamCode.consumerNotFound)) throw error;
      }
      await manager.consumers.add(queue.name, {
        durable_name: name,
        filter_subject: filter,
        ack_policy: AckPolicy.Explicit,
        ack_wait: nanos(ACK_WAIT_MS),
        // A delayed message still counts as pending, so under any limit failing messages would block healthy ones.
        max_ack_pending: -1,
      });
      return stream.consumers.get(queue.name, name);
    });
  }

  /** Hands over up to `count` messages as they arrive. Resolves when all came, a few seconds passed, or on abort. */
  fetch(count: number, receive: (message: QueueMessage) => void, signal: AbortSignal): Promise<void> {
    return this.#consumer.use(async (consumer, session) => {
      if (signal.aborted) return;
      const messages = await consumer.fetch({ max_messages: count, expires: FETCH_EXPIRY_MS });
      const stop = (): void => messages.stop();
      signal.addEventListener('abort', stop);
      try {
        if (signal.aborted) stop();
        for await (const message of messages) receive(toQueueMessage(message, session));
      } finally {
        signal.removeEventListener('abort', stop);
      }
    });
  }

  /**
   * After a server is killed, a message can stay stored although its consumer has moved past it. One that is found
   * so twice running is published again and removed; the first time, its acknowledgement may just be under way.
   */
  async rescueStranded(): Promise<number> {
    let message = await this.#queue.next(this.filter);
    const suspect = this.#suspect;
    this.#suspect = undefined;
    if (!message) return 0;
    const floor = await this.#consumer.use(async (consumer) => (await consumer.info()).ack_floor.stream_seq);
    if (message.sequence > floor) return 0;
    if (suspect === undefined || message.sequence > suspect) {
      this.#suspect = floor;
      return 0;
    }
    let rescued = 0;
    for (
      ;
      message && message.sequence <= suspect;
      message = await this.#queue.next(this.filter, message.sequence + 1)
    ) {
      await this.#queue.publish(message.subject, message.text);
      await this.#queue.remove(message.sequence);
      rescued++;
    }
    return rescued;
  }
}
