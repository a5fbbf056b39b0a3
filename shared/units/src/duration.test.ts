import fc from 'fast-check';
import { expect, test } from 'vitest';
import { MAX_DURATION, formatDuration, parseDuration, parseExactDuration } from './index.ts';

test.each([
  ['0', 0, '0s'],
  ['0h', 0, '0s'],
  ['1h30m', 5400e9, '1h30m0s'],
  ['-1.5s', -1.5e9, '-1.5s'],
  ['+.5m', 30e9, '30s'],
  ['1m5ms', 60.005e9, '1m0.005s'],
  ['1500us', 1.5e6, '1.5ms'],
  ['2\u03bcs', 2000, '2\u00b5s'],
  ['7ns', 7, '7ns'],
])('%s', (text, nanoseconds, canonical) => {
  expect(parseDuration(text)).toBe(nanoseconds);
  expect(formatDuration(nanoseconds)).toBe(canonical);
});

test.each(['', '-', '1', '1d', 's', '.s', '1h ', '1h-2m', '1hh', '2562048h'])('refuses %j', (text) => {
  expect(parseDuration(text)).toBeUndefined();
});

test('reads back what it writes', () => {
  fc.assert(
    fc.property(fc.bigInt(-MAX_DURATION - 1n, MAX_DURATION), (n) => parseExactDuration(formatDuration(n)) === n),
    { seed: 1 },
  );
});
