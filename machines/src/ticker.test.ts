import { expect, test } from 'vitest';
import { EPOCH, stateOf, TestClock } from './simulation.test-support.ts';
import { startTicker, tickerMachine } from './ticker.ts';
import { eventMoves, timerMoves, walk } from './walk.test-support.ts';

function start() {
  const clock = new TestClock();
  const ticks = [];
  return { clock, ticks, actor: startTicker(1_000, (count) => ticks.push([count, clock.now() - EPOCH]), clock) };
}

test('ticks as soon as the caches are synced, then once a period, until it is stopped', () => {
  const { actor, clock, ticks } = start();
  clock.advance(2_500);
  actor.send({ type: 'CACHES_SYNCED' });
  clock.advance(2_999);
  actor.send({ type: 'STOPPING' });
  clock.advance(5_000);
  expect(ticks).toEqual([
    [1, 2_500],
    [2, 3_500],
    [3, 4_500],
  ]);
});

test('ticks do not pile up while the process is suspended', () => {
  const { actor, clock, ticks } = start();
  actor.send({ type: 'CACHES_SYNCED' });
  clock.increment(10_000);
  expect([ticks.length, clock.timers]).toEqual([2, [1_000]]);
});

test('on every path, there is one timer while ticking and none otherwise', async () => {
  const world = (inspect) => {
    const { actor, clock, ticks } = start();
    actor.system.inspect(inspect);
    return {
      actor,
      moves: () => ({ ...eventMoves(actor, ['CACHES_SYNCED', 'STOPPING']), ...timerMoves(clock) }),
      situation: () => Math.min(ticks.length, 3),
      check() {
        expect(clock.timers).toEqual(stateOf(actor) === 'Ticking' ? [1_000] : []);
        expect(ticks).toEqual(ticks.map((_, i) => [i + 1, i * 1_000]));
      },
    };
  };
  expect(await walk(tickerMachine, { world })).toEqual([]);
});
