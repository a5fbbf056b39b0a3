import { expect, test } from 'vitest';
import { RecentRuns } from './recent-runs.ts';

test('vouches only for keys that have not run, and only as far back as it remembers', () => {
  const runs = new RecentRuns(100, 4);
  const note = (key, time) => runs.noteRun(key, time, 200);
  expect([note('ran', 101), note('ran', 101), note('early', 99)]).toEqual([true, false, false]);
  expect([note('third', 101), note('fourth', 101)]).toEqual([true, true]);
  expect([note('unseen', 101), note('ran', 201), note('unseen', 201)]).toEqual([false, true, false]);
});
