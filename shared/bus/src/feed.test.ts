import { setImmediate as nextTurn } from 'node:timers/promises';
import { expect, onTestFinished, test } from 'vitest';
import { runFeed } from './feed.ts';

/** A feed whose fetches end when the test says so. */
async function startFeed(window) {
  const closing = new AbortController();
  onTestFinished(() => closing.abort());
  const feed = { window, asked: [], inHand: [] };
  let answer, roundBegan;
  const fetch = (count, receive) =>
    new Promise((resolve) => {
      feed.asked.push(count);
      answer = (arrivals) => resolve(Array.from({ length: arrivals }, () => receive({})));
    });
  void runFeed(
    {
      consumer: { fetch },
      window: () => feed.window,
      awaitConnection: async () => roundBegan?.(),
      receive: (_message, settled) => feed.inHand.push(settled),
      onError: (error) => expect.fail(error),
    },
    closing.signal,
  );
  feed.deliver = async (arrivals) => {
    answer(arrivals);
    await new Promise((resolve) => (roundBegan = resolve));
    await nextTurn();
  };
  feed.settle = (count) => (feed.inHand.splice(0, count).forEach((settled) => settled()), nextTurn());
  await nextTurn();
  return feed;
}

test('an idle consumer is asked for few messages, and a busy one for all that the window has room for', async () => {
  const feed = await startFeed(128);
  await feed.deliver(0);
  await feed.deliver(8);
  await feed.deliver(2);
  expect(feed.asked).toEqual([8, 8, 120, 8]);
});

test('a window that has shrunk is refilled only once half of it is free', async () => {
  const feed = await startFeed(128);
  await feed.deliver(8);
  feed.window = 16;
  await feed.deliver(120);
  await feed.settle(119);
  expect(feed.asked).toEqual([8, 120]);
  await feed.settle(1);
  expect(feed.asked).toEqual([8, 120, 8]);
});
