import { expect, test } from 'vitest';
import { compareSemver, parseSemver } from './index.ts';

test('orders releases and prereleases', () => {
  const ascending = ['0.9.9', '1.0.0-2', '1.0.0-10', '1.0.0-a', '1.0.0-a.1', '1.0.0-a.b', '1.0.0', '1.2.0', '1.10.0'];
  for (const [i, left] of ascending.entries()) {
    for (const [j, right] of ascending.entries()) {
      expect(compareSemver(parseSemver(left)!, parseSemver(`${right}+build.1`)!)).toBe(Math.sign(i - j));
    }
  }
});

test.each(['v1.2.3', '1.2', '1.02.3', '1.2.3-', '1.2.3-01', '1.2.3-a..b', '1.2.3+a.', '18446744073709551616.0.0'])(
  'refuses %s',
  (text) => {
    expect(parseSemver(text)).toBeUndefined();
  },
);
