import { expect, onTestFinished, test } from 'vitest';
import { MessageTooLargeError, Outbox } from './index.ts';

/** 12 bytes as JSON. */
const request = (number) => ({ id: String(number).padStart(3, '0') });

function outboxOf(maxBytes, attempt = () => undefined) {
  const [stored, dropped, stop] = [[], [], new AbortController()];
  const publish = async ({ id }, lane) => {
    attempt(id);
    stored.push(`${id} ${lane}`);
  };
  const outbox = new Outbox(
    (each) => publish(each, 'live'),
    maxBytes,
    ({ id }) => dropped.push(id),
  );
  onTestFinished(() => stop.abort());
  const empty = () => {
    void outbox.send(stop.signal);
    return outbox.emptied(AbortSignal.timeout(3_000));
  };
  return { outbox, stored, dropped, empty };
}

test('it holds no more than its limit, and has room again for what was sent', async () => {
  const { outbox, stored, empty } = outboxOf(24);
  expect([1, 2, 3].map((number) => outbox.add(request(number)))).toEqual([true, true, false]);
  await empty();
  expect(stored).toEqual(['001 live', '002 live']);
  expect([4, 5, 6].map((number) => outbox.add(request(number)))).toEqual([true, true, false]);
});

test('what NATS refuses is sent again, and what it stored is not', async () => {
  const refuseOnce = new Set(['003', '020']);
  const { outbox, stored, empty } = outboxOf(10_000, (id) => {
    if (refuseOnce.delete(id)) throw new Error('no responders');
  });
  const requests = Array.from({ length: 100 }, (_, number) => request(number));
  for (const each of requests) outbox.add(each);
  await empty();
  expect(stored.toSorted()).toEqual(requests.map(({ id }) => `${id} live`));
});

test('requests that prove too large for NATS are reported, and hold up no others', async () => {
  const { outbox, stored, dropped, empty } = outboxOf(10_000, (id) => {
    if (id !== '040') throw new MessageTooLargeError('too large');
  });
  for (let number = 0; number <= 40; number++) outbox.add(request(number));
  await empty();
  expect([stored, dropped.length, outbox.size]).toEqual([['040 live'], 40, 0]);
});

test('stopping ends the sending, and forgets nothing', async () => {
  const stop = new AbortController();
  const { outbox } = outboxOf(100, () => {
    stop.abort();
    throw new Error('no responders');
  });
  outbox.add(request(1));
  await outbox.send(stop.signal);
  expect(outbox.size).toBe(1);
});
