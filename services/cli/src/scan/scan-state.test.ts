import { expect, test } from 'vitest';
import { ScanState } from './scan-state.ts';

const summary = { pass: 2, fail: 1, warn: 0, error: 0, skip: 0 };
const part = (replica, shards, finished = true) => ({
  format: 1,
  replica,
  shards,
  resources: 3,
  done: finished ? 3 : 1,
  finished,
  problems: ['Secret: forbidden'],
  rows: finished ? [{ policy: 'p', source: 'kyverno', summary }] : [],
});

test('a scan ends when every shard is done, with the sum of the replicas', () => {
  const state = new ScanState(0);
  state.hear(part('a', [0, 1, 2, 3]), 1);
  expect(state.outcome(2)).toBeUndefined();
  state.hear(part('b', [4, 5, 6, 7], false), 2);
  expect([state.outcome(3), state.total('done')]).toEqual([undefined, 4]);
  state.hear(part('b', [4, 5, 6, 7]), 3);
  expect(state.outcome(4)).toEqual({
    resources: 6,
    policies: [{ policy: 'p', source: 'kyverno', summary: { ...summary, pass: 4, fail: 2 } }],
    problems: ['Secret: forbidden'],
  });
});

test.each([
  [[], 'does not answer'],
  [[part('a', [0, 1])], 'no replica held 6 of the 8 shards'],
  [[part('a', [0, 1], false)], 'stopped answering'],
])('a scan that cannot finish says why: %#', (parts, message) => {
  const state = new ScanState(0);
  for (const each of parts) state.hear(each, 0);
  expect(() => state.outcome(11_000)).toThrow(message);
});
