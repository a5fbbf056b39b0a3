import { Slots } from '@reeve/runtime';
import { expect, test } from 'vitest';
import { policyPassActors, policyPassMachine } from './policy-pass.ts';
import { Calls, stateOf, TestClock } from './simulation.test-support.ts';
import { callMoves, timerMoves, walk } from './walk.test-support.ts';

function start(slots = new Slots(1)) {
  const [clock, calls, errors] = [new TestClock(), new Calls(), []];
  const effects = {
    pass: (key, signal) => calls.make('pass', key, signal),
    requestSlot: (key, grant) => slots.request(key, grant),
    releaseSlot: (key) => slots.release(key),
    onError: (key, error, failures) => errors.push(`${key}: ${error.message} (${failures})`),
  };
  const actor = policyPassActors(effects, clock)('kpol/quota').start();
  return { actor, clock, calls, errors, slots, queue: () => actor.send({ type: 'QUEUED' }) };
}

function fullSlots() {
  const slots = new Slots(1);
  slots.request('another', () => undefined);
  return slots;
}

test('a key that is queued again while it waits for a slot runs once', async () => {
  const { actor, calls, slots, queue } = start(fullSlots());
  queue();
  queue();
  slots.release('another');
  expect(calls.get('pass').input).toBe('kpol/quota');
  await calls.answer('pass');
  expect([stateOf(actor), calls.made, slots.busy]).toEqual(['Done', ['pass'], 0]);
});

test('a key that is queued during its pass runs once more, however often', async () => {
  const { actor, calls, queue } = start();
  queue();
  queue();
  await calls.answer('pass');
  await calls.answer('pass');
  expect(stateOf(actor)).toBe('Done');
});

test('a failing key is retried 15 times at 5 ms x 2^n, and then waits for the next tick', async () => {
  const { actor, clock, calls, errors } = start();
  const waits = [];
  for (await calls.fail('pass'); clock.timers.length > 0; await calls.fail('pass')) {
    waits.push(clock.timers[0]);
    clock.advance(clock.timers[0]);
  }
  expect(waits).toEqual([5, 10, 20, 40, 80, 160, 320, 640, 1280, 2560, 5120, 10240, 20480, 40960, 81920]);
  expect([stateOf(actor), errors.at(-1)]).toEqual(['Dropped', 'kpol/quota: pass failed (16)']);
});

test('a change cuts the backoff short, and a success resets it', async () => {
  const { clock, calls, queue } = start();
  await calls.fail('pass');
  queue();
  await calls.fail('pass');
  expect(clock.timers).toEqual([10]);
  queue();
  queue();
  await calls.answer('pass');
  await calls.fail('pass');
  expect(clock.timers).toEqual([5]);
});

test('stopping aborts the pass', () => {
  const { actor, calls } = start();
  const { signal } = calls.get('pass');
  actor.stop();
  expect(signal.aborted).toBe(true);
});

test('on every path, a pass begins after the last time that the key was queued, and only a pass holds a slot', async () => {
  const world = (inspect) => {
    const { actor, clock, calls, slots, queue } = start(fullSlots());
    actor.system.inspect(inspect);
    let passesWhenQueued = 0;
    const queued = () => {
      passesWhenQueued = calls.made.length;
      queue();
    };
    const takeTurn = () => {
      slots.release('another');
      slots.request('another', () => undefined);
    };
    return {
      actor,
      moves: () => ({ queued, 'a slot is free': takeTurn, ...callMoves(calls, {}), ...timerMoves(clock) }),
      situation() {
        const { failures, again } = actor.getSnapshot().context;
        return [Math.min(failures, 17), again, calls.made.length > passesWhenQueued];
      },
      check() {
        const state = stateOf(actor);
        expect(calls.open.length).toBe(state === 'Publishing' ? 1 : 0);
        expect(clock.timers.length).toBe(state === 'BackingOff' ? 1 : 0);
        if (actor.getSnapshot().status === 'active') return;
        expect(calls.made.length).toBeGreaterThan(passesWhenQueued);
        slots.release('another');
        expect(slots.busy).toBe(0);
      },
    };
  };
  expect(await walk(policyPassMachine, { world })).toEqual([]);
}, 60_000);
