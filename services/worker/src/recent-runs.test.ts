import { expect, test } from 'vitest';
import { RecentRuns } from './recent-runs.ts';

test('vouches only for keys that have not run, and only as far back as it remembers', () => {
  const runs = new RecentRuns(100);
  runs.add('ran');
  expect([runs.noneSince('other', 101), runs.noneSince('ran', 101), runs.noneSince('other', 99)]).toEqual([
    true,
    false,
    false,
  ]);
  for (let index = 0; index < 20_000; index++) runs.add(`key-${index}`, 200);
  expect([runs.noneSince('ran', 101), runs.noneSince('other', 201)]).toEqual([false, true]);
});
