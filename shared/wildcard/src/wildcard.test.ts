import fc from 'fast-check';
import { expect, test } from 'vitest';
import { compileWildcard, hasWildcard } from './index.ts';

test.each([
  ['', '', true],
  ['', 'a', false],
  ['*', '', true],
  ['?*', '', false],
  ['ghcr.io/*', 'ghcr.io/team/app:1', true],
  ['ghcr.io/*', 'ghcrxio/app', false],
  ['ab*ba', 'aba', false],
  ['*:*', 'nginx', false],
  ['a?c', 'a😀c', true],
  ['*??', '😀', false],
  [`${'*a'.repeat(40)}?b`, 'a'.repeat(2000), false],
])('pattern %j', (pattern, text, expected) => {
  expect(compileWildcard(pattern)(text)).toBe(expected);
});

test('agrees with the equivalent regular expression', () => {
  const over = (...units) => fc.string({ unit: fc.constantFrom(...units), maxLength: 6 });
  fc.assert(
    fc.property(over('a', 'b', '😀', '*', '*', '?'), over('a', 'b', '😀'), (pattern, text) => {
      const regex = new RegExp(`^${pattern.replaceAll('?', '.').replaceAll('*', '.*')}$`, 'u');
      expect(compileWildcard(pattern)(text)).toBe(regex.test(text));
    }),
    { seed: 1, numRuns: 3000 },
  );
});

test('tells patterns from plain text', () => {
  expect(['a*', 'a?', 'a.b'].map(hasWildcard)).toEqual([true, true, false]);
});
