import { expect, test } from 'vitest';
import { shardLeaseMachine, startShardLease } from './shard-lease.ts';
import { Calls, stateOf, TestClock } from './simulation.test-support.ts';
import { callMoves, eventMoves, timerMoves, walk } from './walk.test-support.ts';

function start() {
  const [clock, calls, errors] = [new TestClock(), new Calls(), []];
  const actor = startShardLease(
    {
      claim: (signal) => calls.make('claim', undefined, signal),
      release: (signal) => calls.make('release', undefined, signal),
      drain: () => calls.make('drain'),
      open: () => calls.made.push('open'),
      abandon: () => calls.made.push('abandon'),
      onError: (error) => errors.push(error.message),
    },
    clock,
  );
  return { actor, clock, calls, errors, send: (type) => actor.send({ type }) };
}

async function holding() {
  const shard = start();
  shard.send('ASSIGNED');
  await shard.calls.answer('claim', true);
  return shard;
}

test('a shard is opened once it is claimed, and released only once it is drained', async () => {
  const { actor, calls, send } = await holding();
  send('UNASSIGNED');
  expect(calls.made).toEqual(['claim', 'open', 'drain']);
  await calls.answer('drain');
  await calls.answer('release');
  expect(stateOf(actor)).toBe('Idle');
});

test("another's shard is tried again each second, and at once when its Lease changes", async () => {
  const { clock, calls, send } = start();
  send('ASSIGNED');
  await calls.answer('claim', false);
  expect(clock.timers).toEqual([1_000]);
  clock.advance(1_000);
  await calls.answer('claim', false);
  send('LEASE_CHANGED');
  expect(calls.made).toEqual(['claim', 'claim', 'claim']);
});

test('a claim whose answer was lost is released when the shard goes to another worker', async () => {
  const { calls, errors, send } = start();
  send('ASSIGNED');
  await calls.fail('claim');
  send('UNASSIGNED');
  expect([calls.made, errors]).toEqual([['claim', 'release'], ['claim failed']]);
});

test('a release that fails is tried again after a second', async () => {
  const { clock, calls, send } = await holding();
  send('UNASSIGNED');
  await calls.answer('drain');
  await calls.fail('release');
  clock.advance(999);
  expect(calls.waiting).toEqual([]);
  clock.advance(1);
  expect(calls.waiting).toEqual(['release']);
});

test('a shard that comes back while it drains is claimed anew', async () => {
  const { calls, send } = await holding();
  send('UNASSIGNED');
  send('ASSIGNED');
  await calls.answer('drain');
  await calls.answer('release');
  expect(calls.waiting).toEqual(['claim']);
});

test("a worker that lost its own Lease abandons the shard, and leaves the shard's Lease alone", async () => {
  const { calls, send } = await holding();
  send('MEMBERSHIP_LOST');
  expect(calls.made).toEqual(['claim', 'open', 'abandon']);
});

test('on every path, the shard is open only under a claim, and a claim is never forgotten', async () => {
  const world = (inspect) => {
    const { actor, clock, calls } = start();
    actor.system.inspect(inspect);
    const lastOf = (...names) => calls.made.findLast((name) => names.includes(name));
    const isOpen = () => lastOf('open', 'drain', 'abandon') === 'open' || calls.waiting.includes('drain');
    const facts = { assigned: false, mayBeNamed: false, isNamed: false };
    const consequences = {
      ASSIGNED: { assigned: true },
      UNASSIGNED: { assigned: false },
      'claim won': { mayBeNamed: true, isNamed: true },
      'claim fails': { mayBeNamed: true },
      'release done': { mayBeNamed: false, isNamed: false },
      'release fails': { isNamed: false },
    };
    const moves = () => ({
      ...eventMoves(actor, ['ASSIGNED', 'UNASSIGNED', 'LEASE_CHANGED', 'MEMBERSHIP_LOST']),
      ...callMoves(calls, { claim: () => ({ won: true, lost: false }) }, ['drain']),
      ...timerMoves(clock),
    });
    const noting = ([name, move]) => [name, () => Object.assign(facts, consequences[name]) && move()];
    return {
      actor,
      moves: () => Object.fromEntries(Object.entries(moves()).map(noting)),
      situation: () => facts,
      check() {
        const state = stateOf(actor);
        if (state === 'Dropped') return expect([calls.made.at(-1), clock.timers]).toEqual(['abandon', []]);
        if (isOpen()) expect([facts.isNamed, calls.waiting.includes('release')]).toEqual([true, false]);
        if (state === 'Idle') expect(facts).toMatchObject({ assigned: false, mayBeNamed: false });
        else if (state === 'Held') expect([facts.assigned, isOpen()]).toEqual([true, true]);
        else expect(calls.open.length + clock.timers.length).toBe(1);
      },
    };
  };
  expect(await walk(shardLeaseMachine, { world })).toEqual([]);
}, 60_000);
