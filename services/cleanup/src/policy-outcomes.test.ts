import { Metrics } from '@reeve/runtime';
import { expect, onTestFinished, test, vi } from 'vitest';
import { policyOutcomes } from './policy-outcomes.ts';

test("stuck objects get a bounded number of a policy's Events in an hour, and a log line each time", () => {
  vi.useFakeTimers({ toFake: ['performance'] });
  onTestFinished(() => vi.useRealTimers());
  const [notes, warn] = [[], vi.fn()];
  const observerFor = policyOutcomes(
    { record: ({ note }) => notes.push(note) },
    { log: { warn }, metrics: new Metrics('t') },
  );
  const [first, second] = ['a', 'b'].map((name) => observerFor({ ref: { kind: 'ClusterCleanupPolicy', name } }));
  const served = { kind: 'Pod', plural: 'pods' };
  const run = (observer, stuck) => {
    for (let i = 0; i < stuck; i++) observer.onTrouble({ served, ref: { kind: 'Pod', name: `p${i}` }, message: 'no' });
    return notes.splice(0);
  };

  expect(run(first, 2)).toHaveLength(2);
  expect(run(first, 2)).toEqual([]);
  expect(run(first, 100).slice(7)).toEqual([expect.stringContaining('/p9:'), expect.stringContaining('more than 10')]);
  expect(run(first, 100)).toEqual([]);
  expect(warn).toHaveBeenCalledTimes(204);
  expect(run(second, 1)).toHaveLength(1);
  vi.advanceTimersByTime(3_600_000);
  expect(run(first, 100)).toHaveLength(11);
});
