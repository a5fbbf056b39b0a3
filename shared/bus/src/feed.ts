import { repeat, Wakeup } from '@reeve/runtime';
import type { QueueConsumer, QueueMessage } from './queue-consumer.ts';

export interface Feed {
  consumer: QueueConsumer;
  /** The most messages that may be in hand. The backlog stays in the stream. */
  window: number;
  awaitConnection(signal: AbortSignal): Promise<void>;
  /** `settled` must be called once, when the message has been acknowledged or given back. */
  receive(message: QueueMessage, settled: () => void): void;
  onError(error: unknown): void;
}

/** Pulls one consumer, as fast as its messages are settled, until the signal aborts. Never rejects. */
export function runFeed(feed: Feed, signal: AbortSignal): Promise<void> {
  const room = new Wakeup();
  let inHand = 0;
  const hasRoom = (): boolean => inHand <= feed.window / 2;
  const settled = (): void => {
    inHand--;
    if (hasRoom()) room.notify();
  };
  const receive = (message: QueueMessage): void => {
    inHand++;
    feed.receive(message, settled);
  };
  const round = async (): Promise<void> => {
    await feed.awaitConnection(signal);
    await room.until(hasRoom, signal);
    await feed.consumer.fetch(feed.window - inHand, receive, signal);
  };
  return repeat(round, 0, { signal, onError: (error) => feed.onError(error) });
}
