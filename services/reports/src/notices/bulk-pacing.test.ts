import { expect, test } from 'vitest';
import { BulkPacing } from './bulk-pacing.ts';

/** The counts that were left unread when two batches had had their turns. */
async function countsLeft(counts, ageMs = 0) {
  const { signal } = new AbortController();
  const pacing = new BulkPacing(1_000, async () => counts.shift() ?? Promise.reject(new Error('NATS is away')), signal);
  for (let batch = 0; batch < 2; batch++) await pacing.awaitTurn([{ at: Date.now() - ageMs }], signal);
  return counts;
}

test.concurrent.for([
  ['waits while the lane grows', [0, 20, 20, 40, 40, 40, 99], 0, [99]],
  ['does not wait for a trickle', [0, 2, 99], 0, [99]],
  ['does not wait with old results', [0, 20], 601_000, [0, 20]],
  ['goes on when the lane cannot be counted', [0], 0, []],
])('pacing %s', async ([, counts, ageMs, left]) => {
  expect(await countsLeft(counts, ageMs)).toEqual(left);
});
