import { expect, test } from 'vitest';
import { RecentRuns } from './recent-runs.ts';

const keys = (count) => Array.from({ length: count }, (_, index) => `key-${index}`);

test('vouches only for keys that have not run, and only as far back as it remembers', () => {
  const runs = new RecentRuns(100, 10);
  expect([runs.noteRun('ran', 101), runs.noteRun('ran', 101), runs.noteRun('other', 99)]).toEqual([true, false, false]);
  for (const key of keys(10)) runs.noteRun(key, 101, 200);
  expect([runs.noteRun('ran', 101), runs.noteRun('new', 201)]).toEqual([false, true]);
});

test('remembers every key of a long fan-out, and takes few new ones for old', () => {
  const runs = new RecentRuns(100);
  const firsts = () => keys(100_000).filter((key) => runs.noteRun(key, 101)).length;
  expect(firsts()).toBeGreaterThan(99_900);
  expect(firsts()).toBe(0);
});
