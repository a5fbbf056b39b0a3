import { expect, test } from 'vitest';
import { KeyFilter } from './key-filter.ts';

const keys = (prefix, count) => Array.from({ length: count }, (_, index) => `${prefix}-${index}`);

test('misses no key that was added, and takes few others for one', () => {
  const filter = new KeyFilter();
  const added = keys('added', 50_000);
  expect(added.filter((key) => filter.add(key)).length).toBeGreaterThan(49_990);
  expect([added.every((key) => filter.mayHave(key)), filter.add(added[0])]).toEqual([true, false]);
  expect(keys('other', 10_000).filter((key) => filter.mayHave(key)).length).toBeLessThan(10);
});
