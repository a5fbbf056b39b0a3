import { KubeError } from '@reeve/kube';
import { expect, test } from 'vitest';
import { Calls, stateOf, TestClock } from './simulation.test-support.ts';
import { callMoves, timerMoves, walk } from './walk.test-support.ts';
import { startWatch, watchMachine } from './watch.ts';

function start() {
  const [clock, calls, errors] = [new TestClock(), new Calls(), []];
  const actor = startWatch(
    {
      list: (signal) => calls.make('list', undefined, signal),
      follow: (following) => calls.make('follow', following, following.signal),
    },
    { silenceMs: 60_000, clock, onError: (error) => errors.push(error.message) },
  );
  /** Waits out the backoff, and says how long it was. */
  const backOff = () => {
    const [ms] = clock.timers;
    clock.advance(ms);
    return ms;
  };
  return { actor, clock, calls, errors, backOff };
}

async function following() {
  const watch = start();
  await watch.calls.answer('list');
  return watch;
}

test('a stream that the server ends in good time is resumed at once, without a list', async () => {
  const { clock, calls, errors } = await following();
  expect(calls.get('follow').input.timeoutSeconds).toBe(45);
  clock.advance(45_000);
  await calls.answer('follow');
  expect([calls.made, errors, clock.timers]).toEqual([['list', 'follow', 'follow'], [], [60_000]]);
});

test('a stream that closes as soon as it opens is backed off from, up to 5 s', async () => {
  const { calls, backOff } = await following();
  const waits = [];
  while (waits.length < 8) {
    await calls.answer('follow');
    waits.push(backOff());
  }
  expect(waits).toEqual([100, 200, 400, 800, 1_600, 3_200, 5_000, 5_000]);
});

test('such a stream is reported from the third time in a row', async () => {
  const { calls, backOff, errors } = await following();
  const reported = [];
  while (reported.length < 4) {
    await calls.answer('follow');
    backOff();
    reported.push(errors.length);
  }
  expect([reported, errors[0]]).toEqual([[0, 0, 1, 2], 'the watch keeps closing as soon as it opens']);
});

test('a stream that lasted resets the backoff', async () => {
  const { clock, calls, backOff } = await following();
  for (const lasted of [0, 0, 1_000]) {
    clock.advance(lasted);
    await calls.fail('follow');
    if (lasted === 0) backOff();
  }
  expect(clock.timers).toEqual([100]);
});

test('silence since the last event or bookmark aborts the stream, which is then resumed', async () => {
  const { clock, calls, errors, backOff } = await following();
  const { input, signal } = calls.get('follow');
  clock.advance(40_000);
  input.onProgress();
  clock.advance(59_999);
  expect(signal.aborted).toBe(false);
  clock.advance(1);
  expect([signal.aborted, errors]).toEqual([true, ['the watch went silent']]);
  expect([backOff(), calls.waiting]).toEqual([100, ['follow']]);
});

test.each([
  [410, 'list'],
  [504, 'list'],
  [403, 'list'],
  [404, 'list'],
  [429, 'follow'],
  [500, 'follow'],
])('after a %i, the next call is %s', async (status, next) => {
  const { calls, backOff } = await following();
  await calls.fail('follow', new KubeError(status, {}));
  backOff();
  expect(calls.waiting).toEqual([next]);
});

test('Retry-After is honoured, once', async () => {
  const { calls, backOff } = start();
  await calls.fail('list', new KubeError(429, {}, 20_000));
  expect(backOff()).toBe(20_000);
  await calls.fail('list');
  expect(backOff()).toBe(200);
});

test('stopping leaves no stream and no timer', async () => {
  const { actor, clock, calls } = await following();
  actor.stop();
  expect([calls.waiting, clock.timers]).toEqual([[], []]);
});

test('on every path, one call or one backoff is under way, and only a complete list is followed', async () => {
  const world = (inspect) => {
    const { actor, clock, calls } = start();
    actor.system.inspect(inspect);
    let listed = false;
    const whileListing = {
      'list done'() {
        listed = true;
        return calls.answer('list');
      },
    };
    const whileFollowing = {
      progress: () => calls.get('follow').input.onProgress(),
      'a second passes': () => clock.advance(1_000),
      expired() {
        listed = false;
        return calls.fail('follow', new KubeError(410, {}));
      },
    };
    return {
      actor,
      moves: () => ({
        ...callMoves(calls, {}),
        ...timerMoves(clock),
        ...{ list: whileListing, follow: whileFollowing }[calls.waiting[0]],
      }),
      situation() {
        const { failures, resumable, openedAt } = actor.getSnapshot().context;
        return [listed, resumable, Math.min(failures, 8), clock.now() - openedAt >= 1_000];
      },
      check() {
        const expected = { Listing: [['list'], 0], 'Following.listening': [['follow'], 1], BackingOff: [[], 1] };
        expect([calls.waiting, clock.timers.length]).toEqual(expected[stateOf(actor)]);
        if (calls.open.length > 0) expect(calls.waiting).toEqual([listed ? 'follow' : 'list']);
        else expect(clock.timers[0]).toSatisfy((ms) => ms >= 100 && ms <= 5_000);
      },
    };
  };
  expect(await walk(watchMachine, { world })).toEqual([]);
}, 60_000);
