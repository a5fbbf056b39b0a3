import { expect, test } from 'vitest';
import { findLeaks } from './leaks.ts';

const page = ({ live = 30, heap = 40, other = 60, handles = 20, timers = 50 }) => `
process_resident_memory_bytes ${(heap + other) * 2 ** 20}
nodejs_heap_size_total_bytes ${heap * 2 ** 20}
nodejs_heap_size_used_bytes ${live * 2 ** 20}
nodejs_active_handles{type="Socket"} ${handles}
nodejs_active_resources{type="Timeout"} ${timers}
`;
const leaksOf = (...replicas) =>
  findLeaks(Array.from({ length: 18 }, (_, round) => replicas.map((figuresAt) => page(figuresAt(round))))).leaks;

test.for([
  ['grew: Live heap MiB', (round) => ({ live: 20 + round })],
  ['grew: Other MiB', (round) => ({ other: 60 + 2 * round })],
  ['grew: Handles', (round) => ({ handles: 20 + 2 * round })],
  ['grew: Timers', (round) => ({ timers: 50 + 3 * round })],
  ['held 260 MiB', () => ({ heap: 200 })],
  ['has no figure for Timers', () => ({ timers: 0 })],
])('finds that a service %s', ([finding, figuresAt]) => {
  expect(leaksOf(figuresAt)).toEqual([expect.stringContaining(finding)]);
});

test('warming up, a burst of work and a larger young generation are no leak', () => {
  expect(
    leaksOf((round) => ({ live: Math.min(30, 10 + 4 * round), timers: round === 15 ? 400 : 50, heap: 40 + 2 * round })),
  ).toEqual([]);
});

test('heap that is reserved and untouched for a while is no leak afterwards', () => {
  expect(leaksOf((round) => ([7, 9].includes(round) ? { heap: 56, other: 44 } : {}))).toEqual([]);
});

test('a change of leader is no leak, and hides none in the leader or the standby', () => {
  const leaksWith = (timersOf) =>
    leaksOf(
      (round) => ({ timers: timersOf(round >= 12, round) }),
      (round) => ({ timers: timersOf(round < 12, round) }),
    );
  expect(leaksWith((leads) => (leads ? 90 : 20))).toEqual([]);
  expect(leaksWith((leads, round) => (leads ? 90 + 3 * round : 20))).toEqual(['grew: Timers, 111.0 to 129.0']);
  expect(leaksWith((leads, round) => (leads ? 90 : 20 + 3 * round))).toEqual(['grew: Timers, 41.0 to 59.0']);
});
