import fc from 'fast-check';
import { expect, test } from 'vitest';
import { assignShards } from './assignment.ts';

test('every shard has a holder, shares differ by one at most, and the order of workers does not matter', () => {
  const workers = fc.uniqueArray(fc.string({ minLength: 1 }), { minLength: 1, maxLength: 20 });
  const even = fc.property(fc.integer({ min: 1, max: 40 }), workers, (shards, names) => {
    const holders = assignShards(shards, names);
    const loads = names.map((name) => holders.filter((holder) => holder === name).length);
    expect(loads.reduce((sum, load) => sum + load)).toBe(shards);
    expect(Math.max(...loads) - Math.min(...loads)).toBeLessThanOrEqual(1);
    expect(assignShards(shards, names.toReversed())).toEqual(holders);
  });
  fc.assert(even, { seed: 1, numRuns: 60 });
});

test('with no workers, no shard has a holder', () => {
  expect(assignShards(2, [])).toEqual([undefined, undefined]);
});

test('a fourth worker moves little more than its own four of 16 shards, where dealing them anew would move 12', () => {
  const moves = Array.from({ length: 100 }, (_, round) => {
    const workers = ['a', 'b', 'c', 'd'].map((name) => `${name}-${round}`);
    const before = assignShards(16, workers.slice(0, 3));
    return assignShards(16, workers).filter((holder, shard) => holder !== before[shard]).length;
  });
  expect(moves.reduce((sum, count) => sum + count) / moves.length).toBeLessThan(6);
});
