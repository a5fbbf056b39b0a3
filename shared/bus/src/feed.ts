import { repeat, Wakeup } from '@reeve/runtime';
import type { QueueConsumer, QueueMessage } from './queue-consumer.ts';

export interface Feed {
  consumer: Pick<QueueConsumer, 'fetch'>;
  /** The most messages that may be in hand, which can change. The backlog stays in the stream. */
  window(): number;
  awaitConnection(signal: AbortSignal): Promise<void>;
  /** `settled` must be called once, when the message has been acknowledged or given back. */
  receive(message: QueueMessage, settled: () => void): void;
  onError(error: unknown): void;
}

/** A fetch that waits on an idle consumer asks for few: by the time that they come, the window may be smaller. */
const IDLE_FETCH = 8;

/** Pulls one consumer, as fast as its messages are settled, until the signal aborts. Never rejects. */
export function runFeed(feed: Feed, signal: AbortSignal): Promise<void> {
  const room = new Wakeup();
  let inHand = 0;
  /** How many messages the latest fetch is short of. */
  let unfilled = IDLE_FETCH;
  const hasRoom = (): boolean => inHand <= feed.window() / 2;
  const settled = (): void => {
    inHand--;
    if (hasRoom()) room.notify();
  };
  const receive = (message: QueueMessage): void => {
    inHand++;
    unfilled--;
    feed.receive(message, settled);
  };
  const round = async (): Promise<void> => {
    await feed.awaitConnection(signal);
    await room.until(hasRoom, signal);
    const places = Math.max(1, feed.window() - inHand);
    unfilled = unfilled > 0 ? Math.min(places, IDLE_FETCH) : places;
    await feed.consumer.fetch(unfilled, receive, signal);
  };
  return repeat(round, 0, { signal, onError: (error) => feed.onError(error) });
}
