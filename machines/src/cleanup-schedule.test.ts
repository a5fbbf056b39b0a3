import { expect, test } from 'vitest';
import { startCleanupSchedule } from './cleanup-schedule.ts';
import { Calls, EPOCH, stateOf, TestClock } from './simulation.test-support.ts';

const HOUR = 3_600_000;
const hourly = (after) => (Math.floor(after / HOUR) + 1) * HOUR;
const [DONE, UNFINISHED] = [{ unfinished: false }, { unfinished: true }];

function start(dueAt, nextRun = hourly) {
  const [clock, calls, errors] = [new TestClock(), new Calls(), []];
  const effects = {
    read: (signal) => calls.make('read', undefined, signal),
    sweep: (signal) => calls.make('sweep', undefined, signal),
    record: (startedAt, signal) => calls.make('record', startedAt, signal),
    onError: ({ message }) => errors.push(message),
  };
  const actor = startCleanupSchedule({ dueAt, nextRun }, effects, clock);
  clock.advance(0);
  const confirm = () => calls.answer('read', { nextRun: dueAt });
  return { clock, calls, errors, actor, confirm };
}

test('it runs when due and not before, records when the run began, and waits for the next', async () => {
  const { clock, calls, actor, confirm } = start(EPOCH + HOUR);
  clock.advance(HOUR - 1);
  expect(calls.made).toEqual([]);
  clock.advance(1);
  await confirm();
  clock.advance(5_000);
  await calls.answer('sweep', DONE);
  expect(calls.get('record').input).toBe(EPOCH + HOUR);
  await calls.answer('record');
  expect([stateOf(actor), actor.getSnapshot().context.dueAt]).toEqual(['Waiting', EPOCH + 2 * HOUR]);
});

test('a hundred missed runs become one, at once', async () => {
  const { clock, calls, confirm } = start(EPOCH - 100 * HOUR);
  await confirm();
  await calls.answer('sweep', DONE);
  await calls.answer('record');
  clock.advance(HOUR - 1);
  expect(calls.made).toEqual(['read', 'sweep', 'record']);
});

test('a time that passes during a run is not skipped', async () => {
  const { clock, calls, confirm } = start(EPOCH);
  await confirm();
  clock.advance(1.5 * HOUR);
  await calls.answer('sweep', DONE);
  await calls.answer('record');
  clock.advance(0);
  expect(calls.waiting).toEqual(['read']);
});

test('a run that the last leader recorded is not repeated, though the cache has not heard of it', async () => {
  const { clock, calls } = start(EPOCH);
  await calls.answer('read', { nextRun: EPOCH + HOUR });
  clock.advance(HOUR);
  expect(calls.made).toEqual(['read', 'read']);
});

test('a run that is cut short is aborted, and not recorded', async () => {
  const { calls, actor, confirm } = start(EPOCH);
  await confirm();
  const { signal } = calls.get('sweep');
  actor.stop();
  expect([signal.aborted, calls.made]).toEqual([true, ['read', 'sweep']]);
});

test('nothing is deleted for a policy that cannot be read, or that has changed', async () => {
  const { clock, calls, errors, actor } = start(EPOCH);
  for (let failures = 0; failures < 20; failures++) {
    await calls.fail('read');
    clock.advance(clock.timers[0]);
  }
  await calls.answer('read', undefined);
  expect([stateOf(actor), new Set(calls.made), errors.length]).toEqual(['Ended', new Set(['read']), 20]);
});

test.each([
  ['an hour', HOUR, [0, 1, 2, 4, 8, 16, 32, 64, 120]],
  ['ten seconds', 10_000, [0, 1, 2, 4]],
])('what may soon pass is tried again with backoff, and then left to a run %s later', async (_, period, expected) => {
  const { clock, calls, confirm } = start(EPOCH, (after) => (Math.floor(after / period) + 1) * period);
  const waits = [];
  while (!calls.waiting.includes('record')) {
    waits.push(clock.timers[0] ?? 0);
    clock.advance(waits.at(-1));
    await confirm();
    await calls.answer('sweep', UNFINISHED);
  }
  expect(waits.map((ms) => ms / 1000)).toEqual(expected);
});

test('a status that cannot be written repeats the write, and not the deletes', async () => {
  const { clock, calls, confirm } = start(EPOCH);
  await confirm();
  await calls.answer('sweep', DONE);
  await calls.fail('record');
  clock.advance(1_000);
  expect([calls.made, calls.get('record').input]).toEqual([['read', 'sweep', 'record', 'record'], EPOCH]);
});

test('a run that is years away sets no timer that could overflow, and one that never comes sets none', () => {
  expect(start(EPOCH + 50_000 * HOUR).clock.timers).toEqual([60_000]);
  const { clock, actor } = start(undefined);
  expect([stateOf(actor), clock.timers]).toEqual(['Ended', []]);
});
