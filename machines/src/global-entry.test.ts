import { expect, test } from 'vitest';
import { startGlobalEntry } from './global-entry.ts';
import { settle, stateOf, TestClock } from './simulation.test-support.ts';

function start(schedule, outcomes) {
  const clock = new TestClock();
  const failures = [];
  const load = async () => {
    const outcome = outcomes.shift();
    if (outcome !== 'ok') throw new Error(outcome);
  };
  const actor = startGlobalEntry(schedule, { load, fail: ({ message }) => failures.push(message) }, clock);
  const next = async () => {
    clock.advance(clock.timers[0] ?? 0);
    await settle();
    return [stateOf(actor), ...clock.timers];
  };
  return { next, failures };
}

test('a polled entry fails only past its retry limit, keeps trying, and gets its retries back', async () => {
  const { next, failures } = start({ periodMs: 800, retryLimit: 2 }, ['ok', 'a', 'b', 'c', 'ok', 'd']);
  const steps = [];
  while (steps.length < 6) steps.push(await next());
  expect(steps).toEqual([
    ['Fresh', 800],
    ['Retrying', 250],
    ['Failing', 500],
    ['Failing', 800],
    ['Fresh', 800],
    ['Retrying', 250],
  ]);
  expect(failures).toEqual(['b', 'c']);
});

test('a watched entry is loaded until that succeeds, and then leaves no timer', async () => {
  const { next } = start({ retryLimit: 1 }, ['not served', 'ok']);
  expect([await next(), await next()]).toEqual([['Failing', 250], ['Watched']]);
});
