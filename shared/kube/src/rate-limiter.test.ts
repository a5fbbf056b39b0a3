import { expect, test } from 'vitest';
import { RateLimiter } from './rate-limiter.ts';

test.each([
  ['a burst goes at once, and the rest are spaced in order', [0, 0, 0, 0], [0, 0, 100, 200]],
  ['time pays off what was reserved', [0, 0, 0, 0, 250], [0, 0, 100, 200, 50]],
  ['a long rest earns one burst and no more', [0, 60_000, 60_000, 60_000], [0, 0, 0, 100]],
  ['the steady rate never waits', [0, 100, 200, 300, 400], [0, 0, 0, 0, 0]],
])('%s', (_, times, waits) => {
  const limiter = new RateLimiter({ qps: 10, burst: 2 });
  expect(times.map((now) => limiter.reserve(now))).toEqual(waits);
});

test('nobody waits for a caller that gave up', () => {
  const limiter = new RateLimiter({ qps: 10, burst: 1 });
  limiter.reserve(0);
  limiter.reserve(0);
  limiter.release();
  expect(limiter.reserve(0)).toBe(100);
});

test('a caller that takes several tokens waits for them all, and so do those behind it', () => {
  const limiter = new RateLimiter({ qps: 10, burst: 10 });
  expect([limiter.reserve(0, 16), limiter.reserve(0)]).toEqual([600, 700]);
});
