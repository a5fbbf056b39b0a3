import { expect, test } from 'vitest';
import { createActor, createMachine } from 'xstate';
import { stateOf } from './simulation.test-support.ts';
import { eventMoves, walk } from './walk.test-support.ts';

const door = createMachine({
  id: 'Door',
  initial: 'shut',
  states: {
    shut: { on: { PUSH: [{ guard: () => false, target: 'broken' }, { target: 'ajar' }] } },
    ajar: { on: { PUSH: 'open' } },
    open: {},
    broken: {},
  },
});

const start = (check) => (inspect) => {
  const actor = createActor(door, { inspect }).start();
  return { actor, moves: () => eventMoves(actor, ['PUSH']), situation: () => '', check: () => check(stateOf(actor)) };
};

test('a walk names the transitions and states that no path reaches', async () => {
  expect(await walk(door, { start: start(() => undefined) })).toEqual(['Door.shut: PUSH [0]', 'Door.broken']);
});

test('a walk names the shortest path to a broken invariant', async () => {
  const check = (state) => expect(state).not.toBe('open');
  await expect(walk(door, { start: start(check) })).rejects.toThrow(/after: start > PUSH > PUSH$/);
});
