import { expect, test } from 'vitest';
import { leadershipMachine, startLeadership } from './leadership.ts';
import { Calls, settle, stateOf, TestClock } from './simulation.test-support.ts';
import { callMoves, eventMoves, timerMoves, walk } from './walk.test-support.ts';

const PERIOD_MS = 2_000;
const HELD_MS = 7_000;

function start() {
  const [clock, calls, errors, terms] = [new TestClock(), new Calls(), [], []];
  let locks = 0;
  const newLock = () => {
    let heldUntil = 0;
    const write = (name) => async (signal) => {
      const startedAt = clock.now();
      const won = await calls.make(name, undefined, signal);
      heldUntil = won ? startedAt + HELD_MS : 0;
      return won;
    };
    return {
      number: ++locks,
      acquire: write('acquire'),
      renew: write('renew'),
      release: (signal) => calls.make('release', undefined, signal),
      remainingMs: () => Math.max(0, heldUntil - clock.now()),
    };
  };
  const lead = (term, lock) => {
    terms.push({ signal: term.signal, lock });
    term.onEnd(() => calls.make('stopWork'));
  };
  const onError = (error) => errors.push(error.message);
  const actor = startLeadership({ newLock, lead, onError, clock, periodMs: PERIOD_MS });
  return { actor, clock, calls, errors, terms };
}

async function leading() {
  const candidate = start();
  await candidate.calls.answer('acquire', true);
  return candidate;
}

test('a candidate tries once a period, through refusals and errors, and leads only once it has the Lease', async () => {
  const { clock, calls, errors, terms } = start();
  await calls.answer('acquire', false);
  expect(clock.timers).toEqual([PERIOD_MS]);
  clock.advance(PERIOD_MS);
  await calls.fail('acquire');
  clock.advance(PERIOD_MS);
  expect([terms.length, errors]).toEqual([0, ['acquire failed']]);
  await calls.answer('acquire', true);
  expect(terms).toHaveLength(1);
});

test('renewals carry one term on, and a failed one does not end it', async () => {
  const { clock, calls, terms } = await leading();
  for (let round = 0; round < 10; round++) {
    clock.advance(PERIOD_MS);
    await (round % 2 === 0 ? calls.fail('renew') : calls.answer('renew', true));
  }
  expect(terms.map(({ signal }) => signal.aborted)).toEqual([false]);
});

test('a renewal that hangs is made again before the Lease lapses', async () => {
  const { clock, calls, terms } = await leading();
  clock.advance(3 * PERIOD_MS);
  await calls.answer('renew', true);
  clock.advance(PERIOD_MS);
  expect(terms.map(({ signal }) => signal.aborted)).toEqual([false]);
  expect(terms[0].lock.remainingMs()).toBe(HELD_MS - PERIOD_MS);
});

test('the term ends at the moment that the Lease lapses, though a renewal hangs', async () => {
  const { clock, calls, errors, terms } = await leading();
  clock.advance(HELD_MS - 1);
  expect([calls.waiting, terms[0].signal.aborted]).toEqual([['renew'], false]);
  clock.advance(1);
  expect([terms[0].signal.aborted, errors]).toEqual([true, ['the Lease was lost']]);
});

test('a deposed leader stops its work, and stands again with a new lock', async () => {
  const { clock, calls, terms } = await leading();
  clock.advance(PERIOD_MS);
  await calls.answer('renew', false);
  await calls.answer('stopWork');
  await calls.answer('release');
  await calls.answer('acquire', true);
  expect(terms.map(({ lock, signal }) => [lock.number, signal.aborted])).toEqual([
    [1, true],
    [2, false],
  ]);
});

test('a leader that stops gives up the Lease only after its work, and waits 2 s at most for that', async () => {
  const { actor, clock, calls } = await leading();
  actor.send({ type: 'STOPPING' });
  await settle();
  expect(calls.waiting).toEqual(['stopWork']);
  await calls.answer('stopWork');
  expect([calls.waiting, clock.timers]).toEqual([['release'], [2_000]]);
  clock.advance(2_000);
  expect([stateOf(actor), calls.waiting]).toEqual(['Stopped', []]);
});

test('an acquisition that is cut short is released, since it may have been stored', () => {
  const { actor, calls } = start();
  actor.send({ type: 'STOPPING' });
  expect(calls.waiting).toEqual(['release']);
});

test('on every path, work runs only under the Lease, and nothing is left at the end', async () => {
  const world = (inspect) => {
    const { actor, clock, calls, terms } = start();
    actor.system.inspect(inspect);
    const verdicts = () => ({ won: true, lost: false });
    const settling = ([name, move]) => [name, () => Promise.resolve(move()).then(settle)];
    const moves = () => ({
      ...eventMoves(actor, ['STOPPING']),
      ...callMoves(calls, { acquire: verdicts, renew: verdicts }),
      ...timerMoves(clock),
    });
    return {
      actor,
      moves: () => Object.fromEntries(Object.entries(moves()).map(settling)),
      situation: () => [Math.min(terms.length, 2), clock.timers, calls.waiting],
      check() {
        const state = stateOf(actor);
        const current = terms.filter(({ signal }) => !signal.aborted);
        expect(current.map(({ lock }) => lock.remainingMs() > 0)).toEqual(state.startsWith('Leading') ? [true] : []);
        expect(new Set(terms.map(({ lock }) => lock)).size).toBe(terms.length);
        // So the Lease is neither released nor sought while the last term's work is still stopping.
        expect(calls.open.length).toBeLessThanOrEqual(1);
        expect(calls.open.length + clock.timers.length === 0).toBe(state === 'Stopped');
        if (state === 'Stopped') expect(calls.made.at(-1)).toBe('release');
      },
    };
  };
  expect(await walk(leadershipMachine, { world })).toEqual([]);
}, 60_000);
