import { expect, test } from 'vitest';
import { FailureTally } from './failure-tally.ts';

function tallyOf(...entries) {
  const tally = new FailureTally();
  for (const [key, since, nextAttempt, state = 'backoff'] of entries) {
    const times = { since: new Date(since).toISOString(), nextAttempt: new Date(nextAttempt).toISOString() };
    tally.onEntry(key, { state, subject: `reeve.ur.0.retry.${key}.sync`, ...times });
  }
  return tally;
}

test.each([
  ['has just begun', 100, 9_999, 0],
  ['has lasted', 100, 10_000, 1],
  ['is bound to last', 10_000, 1, 1],
])('a failure that %s', (_, nextAttempt, now, policies) => {
  expect(tallyOf(['p.a', 0, nextAttempt]).byPolicy(now).size).toBe(policies);
});

test('once one has lasted, all of the policy count, and the newest gives the cause', () => {
  const tally = tallyOf(['p.a', 0, 300_000, 'parked'], ['p.b', 20, 25], ['p.c', 10, 15], ['q.a', 30, 35]);
  expect(Object.fromEntries(tally.byPolicy(40))).toEqual({
    p: { failing: 3, parked: 1, latest: expect.objectContaining({ key: 'p.b' }) },
  });
});

test('those that have been parked for longest are shown', () => {
  const tally = tallyOf(['p.a', 3, 9, 'parked'], ['p.b', 1, 9, 'parked'], ['p.c', 0, 9], ['q.a', 2, 9, 'parked']);
  expect(tally.longestParked(2).map(({ key }) => key)).toEqual(['p.b', 'q.a']);
});
