import { RunError } from '@reeve/requests';
import { describe, expect, test } from 'vitest';
import { EPOCH, stateOf } from './simulation.test-support.ts';
import { ADMITTED, EVENT, failedBefore, NEWER_POLICY, TestWorker, TICK } from './update-request.test-support.ts';

const running = (worker) => worker.calls.get('run').input;

test('an admitted request is confirmed, run, and only then acknowledged', async () => {
  const worker = new TestWorker().deliver('a', ADMITTED);
  expect(worker.lane).toBeUndefined();
  await worker.confirmAll();
  expect(running(worker)).toMatchObject({ lane: 'live', request: { id: 'a', confirm: undefined } });
  expect(worker.told).toEqual([]);
  await worker.calls.answer('run', 'done');
  expect(worker.told).toEqual(['a acknowledged']);
  expect(worker.announced).toEqual(['Pending.confirming', 'Pending.queued', 'Processing', 'Completed done']);
  expect([stateOf(worker.actor), worker.slots.live.busy, worker.clock.timers]).toEqual(['Done', 0, []]);
});

describe('held', () => {
  const held = () => Object.assign(new TestWorker(), { isHeld: true });

  test('live work is confirmed, and leaves its lane only once the bulk lane has it as confirmed', async () => {
    const worker = held().deliver('a', { ...EVENT, ...ADMITTED });
    await worker.confirmAll();
    expect(worker.calls.get('moveToBulkLane').input.request).toMatchObject({ id: 'a', confirm: undefined });
    expect(worker.told).toEqual([]);
    await worker.calls.answer('moveToBulkLane');
    expect([worker.told, worker.announced.at(-1), worker.slots.live.busy]).toEqual([
      ['a acknowledged'],
      'Pending.held',
      0,
    ]);
  });

  test.each([
    [TICK, 0, 'a back for 1000 ms'],
    [TICK, 9_999, 'a back for 5000 ms'],
    [failedBefore(3), 3_600_000, 'a back for 30000 ms'],
  ])('other work goes back as it is, with no run and no attempt: %#', (sort, age, told) => {
    const worker = held().deliver('a', { ...sort, createdAt: EPOCH - age });
    worker.clock.advance(1);
    expect([worker.told, worker.calls.made, stateOf(worker.actor)]).toEqual([[told], [], 'Done']);
  });
});

describe('confirming', () => {
  test('re-checks with a doubling pause and no slot, and after a second leaves the waiting to JetStream', async () => {
    const worker = new TestWorker().deliver('a', ADMITTED);
    const pauses = [];
    for (await worker.calls.answer('confirm', []); worker.told.length === 0; await worker.calls.answer('confirm', [])) {
      expect(worker.lane).toBeUndefined();
      pauses.push(worker.clock.timers[0]);
      worker.clock.advance(pauses.at(-1));
    }
    expect(pauses).toEqual([5, 10, 20, 40, 80, 160, 320, 640]);
    expect(worker.told).toEqual(['a back for 1000 ms']);
  });

  test.each([
    [1_500, 'a back for 1000 ms'],
    [6_000, 'a back for 3000 ms'],
    [30_000, 'a back for 5000 ms'],
    [59_900, 'a back for 100 ms'],
    [60_000, 'a acknowledged'],
  ])('unconfirmed at an age of %i ms: %s', async (age, told) => {
    const worker = new TestWorker().deliver('a', { ...ADMITTED, createdAt: EPOCH - age });
    await worker.calls.answer('confirm', []);
    expect(worker.told).toEqual([told]);
    expect(worker.calls.made).toEqual(['confirm']);
  });

  test('a backlog older than the timeout is still checked, and runs', async () => {
    const worker = new TestWorker().deliver('a', { ...ADMITTED, createdAt: EPOCH - 3_600_000 });
    await worker.confirmAll();
    expect(running(worker).request.id).toBe('a');
  });

  test('a read that began before the timeout does not expire a request', async () => {
    const worker = new TestWorker().deliver('a', { ...ADMITTED, createdAt: EPOCH - 59_000 });
    worker.clock.advance(5_000);
    await worker.calls.answer('confirm', []);
    expect(worker.told).toEqual(['a back']);
  });

  test('an old request that arrives during a read gets a read of its own', async () => {
    const old = { ...ADMITTED, createdAt: EPOCH - 90_000 };
    const worker = new TestWorker().deliver('a', old).deliver('b', old);
    await worker.calls.answer('confirm', []);
    expect(worker.told).toEqual(['a acknowledged']);
    expect(worker.announced).toContain('Completed unconfirmed');
    await worker.confirmAll();
    expect(running(worker).request.rules).toEqual(['b']);
  });

  test('a failed read is a failure that retries, however old the request is', async () => {
    const worker = new TestWorker().deliver('a', { ...ADMITTED, createdAt: EPOCH - 90_000 });
    await worker.calls.fail('confirm', new Error('forbidden'));
    expect(worker.calls.get('moveToRetryLane').input).toMatchObject({
      request: { id: 'a', confirm: {} },
      failure: { attempts: 1, message: 'forbidden' },
    });
  });

  test('a run does not acknowledge a request that is still unconfirmed', async () => {
    const worker = new TestWorker().deliver('a', ADMITTED).deliver('tick', TICK);
    await worker.calls.answer('confirm', []);
    await worker.calls.answer('run', 'done');
    expect(worker.told).toEqual(['tick acknowledged']);
    expect(worker.calls.waiting).toEqual(['confirm']);
  });
});

describe('a policy cache that is behind', () => {
  test('makes the request wait, without a slot', async () => {
    const worker = new TestWorker().deliver('a', NEWER_POLICY);
    expect([worker.calls.waiting, worker.lane]).toEqual([['awaitPolicy'], undefined]);
    await worker.calls.answer('awaitPolicy');
    expect(running(worker).request.policy.generation).toBe(2);
  });

  test('makes it fail when the wait does', async () => {
    const worker = new TestWorker().deliver('a', NEWER_POLICY);
    await worker.calls.fail('awaitPolicy');
    expect(worker.calls.waiting).toEqual(['moveToRetryLane']);
  });
});

describe('repeats', () => {
  test('state requests that wait for a slot merge into one run', async () => {
    const worker = new TestWorker().crowd().deliver('a').deliver('b', TICK).deliver('c');
    worker.free('live');
    expect(running(worker).request.rules).toEqual(['a', 'b', 'c']);
    await worker.calls.answer('run', 'done');
    expect(worker.told).toEqual(['a acknowledged', 'b acknowledged', 'c acknowledged']);
    expect(worker.calls.made).toEqual(['run']);
  });

  test('any number of requests during Processing cause one more run', async () => {
    const worker = new TestWorker().deliver('a').deliver('b').deliver('c');
    await worker.calls.answer('run', 'done');
    expect(worker.told).toEqual(['a acknowledged']);
    expect(running(worker).request.rules).toEqual(['b', 'c']);
    await worker.calls.answer('run', 'done');
    expect(worker.calls.made).toEqual(['run', 'run']);
    expect(stateOf(worker.actor)).toBe('Done');
  });

  test('each event runs alone', async () => {
    const worker = new TestWorker().crowd().deliver('a', EVENT).deliver('b').deliver('c', EVENT).deliver('d');
    worker.free('live');
    for (const rules of [['a'], ['b', 'd'], ['c']]) {
      expect(running(worker).request.rules).toEqual(rules);
      await worker.calls.answer('run', 'done');
    }
  });
});

describe('lanes', () => {
  test('a live request takes a queued bulk one out of the bulk line', () => {
    const worker = new TestWorker().crowd().deliver('tick', TICK);
    worker.free('live');
    expect(worker.calls.waiting).toEqual([]);
    worker.deliver('a');
    expect(running(worker)).toMatchObject({ lane: 'live', request: { rules: ['tick', 'a'] } });
    worker.free('bulk');
    expect(worker.slots.bulk.busy).toBe(0);
  });

  test.each([
    ['bulk', TICK],
    ['retry', failedBefore(3)],
  ])('a live request that the first read does not confirm never waits in the %s line', async (_, slower) => {
    const worker = new TestWorker().crowd().deliver('slower', slower).deliver('a', ADMITTED);
    await worker.calls.answer('confirm', []);
    expect(worker.lane).toBe('live');
  });

  test('further live requests do not cost an actor its place in the live line', () => {
    const worker = new TestWorker().crowd().deliver('a');
    worker.slots.live.request('later', () => undefined);
    worker.deliver('b').free('live');
    expect(worker.calls.waiting).toEqual(['run']);
  });
});

describe('draining', () => {
  test('finishes the run in progress, and gives back the rest', async () => {
    const worker = new TestWorker().deliver('a').deliver('b');
    worker.actor.send({ type: 'SHARD_DRAINING' });
    expect(worker.told).toEqual([]);
    await worker.calls.answer('run', 'done');
    expect(worker.told).toEqual(['a acknowledged', 'b back']);
    expect(stateOf(worker.actor)).toBe('Released');
  });

  test('takes a queued request out of the line', () => {
    const worker = new TestWorker().crowd().deliver('a');
    worker.actor.send({ type: 'SHARD_DRAINING' });
    worker.free('live');
    expect([worker.told, worker.slots.live.busy]).toEqual([['a back'], 0]);
  });

  test('a lost shard aborts the run and acknowledges nothing', () => {
    const worker = new TestWorker().deliver('a').deliver('b');
    const { signal } = worker.calls.get('run');
    worker.actor.send({ type: 'SHARD_LOST' });
    expect([signal.aborted, worker.told, worker.slots.live.busy]).toEqual([true, ['a back', 'b back'], 0]);
  });
});

describe('a failure', () => {
  test('frees the slot, is published to the retry lane, and only then acknowledged', async () => {
    const worker = new TestWorker().deliver('a');
    await worker.calls.fail('run', new Error('no namespace'));
    const failure = { attempts: 1, parked: false, message: 'no namespace', dueAt: EPOCH + 5, since: EPOCH };
    expect(worker.calls.get('moveToRetryLane').input.failure).toEqual(failure);
    expect([worker.told, worker.slots.live.busy]).toEqual([[], 0]);
    await worker.calls.answer('moveToRetryLane');
    expect([worker.told, worker.announced.at(-1)]).toEqual([['a acknowledged'], 'Failed.backoff']);
  });

  test('stays in its lane when the retry lane cannot be written', async () => {
    const worker = new TestWorker().deliver('a');
    await worker.calls.fail('run');
    await worker.calls.fail('moveToRetryLane');
    expect(worker.told).toEqual(['a back for 5000 ms']);
  });

  test('is retried 15 times at 5 ms x 2^n, and then parked for 5 minutes at a time', async () => {
    const steps = [];
    let fields = {};
    while (steps.length < 17) {
      const worker = new TestWorker().deliver('a', fields);
      await worker.calls.fail('run');
      const { failure } = worker.calls.get('moveToRetryLane').input;
      await worker.calls.answer('moveToRetryLane');
      steps.push([worker.announced.at(-1), failure.dueAt - EPOCH]);
      fields = { lane: 'retry', failure: { ...failure, dueAt: EPOCH } };
    }
    const waits = [5, 10, 20, 40, 80, 160, 320, 640, 1280, 2560, 5120, 10240, 20480, 40960, 81920];
    const parked = ['Failed.parked', 300_000];
    expect(steps).toEqual([...waits.map((ms) => ['Failed.backoff', ms]), parked, parked]);
  });

  test('is jittered', async () => {
    const worker = new TestWorker().deliver('a', failedBefore(10));
    worker.random = 0.5;
    await worker.calls.fail('run');
    expect(worker.calls.get('moveToRetryLane').input.failure.dueAt).toBe(EPOCH + 4_608);
  });

  test('parks at once when it is terminal', async () => {
    const worker = new TestWorker().deliver('a');
    await worker.calls.fail('run', new RunError('spec.selector is immutable', { terminal: true }));
    await worker.calls.answer('moveToRetryLane');
    expect(worker.announced.at(-1)).toBe('Failed.parked');
  });

  test('comes of a run that takes 30 s, which is aborted, and whose patches are remembered', () => {
    const worker = new TestWorker().deliver('a', { ...EVENT, applied: ['first'] });
    const { signal, input } = worker.calls.get('run');
    input.applied.add('second');
    worker.clock.advance(29_999);
    expect(signal.aborted).toBe(false);
    worker.clock.advance(1);
    expect([signal.aborted, worker.slots.live.busy]).toEqual([true, 0]);
    expect(worker.calls.get('moveToRetryLane').input).toMatchObject({
      request: { applied: ['first', 'second'] },
      failure: { message: 'the run was aborted after 30 s' },
    });
  });

  test('of a state request remembers no patches, since the next run must look at every target again', async () => {
    const worker = new TestWorker().deliver('a');
    running(worker).applied.add('patch');
    await worker.calls.fail('run');
    expect(worker.calls.get('moveToRetryLane').input.request.applied).toBeUndefined();
  });

  test('of an event does not hold up the next', async () => {
    const worker = new TestWorker().deliver('a', EVENT).deliver('b', EVENT);
    await worker.calls.fail('run');
    await worker.calls.answer('moveToRetryLane');
    expect(running(worker).request).toMatchObject({ id: 'b' });
    expect(running(worker).request.failure).toBeUndefined();
  });
});

describe('a request from the retry lane', () => {
  test('is held until it is due, if that is within a second', () => {
    const worker = new TestWorker().deliver('a', failedBefore(8, 640));
    worker.clock.advance(639);
    expect(stateOf(worker.actor)).toBe('Failed.backoff');
    worker.clock.advance(1);
    expect(running(worker).lane).toBe('retry');
  });

  test('goes back until it is due, if that is later', () => {
    const worker = new TestWorker().deliver('a', failedBefore(16, 200_000, true));
    expect([worker.announced, worker.told]).toEqual([['Failed.parked'], ['a back for 200000 ms']]);
  });

  test('makes way for live work', () => {
    const worker = new TestWorker().deliver('a', failedBefore(8, 640));
    worker.clock.advance(40);
    worker.deliver('b');
    expect([worker.told, running(worker).request.id]).toEqual([['a back for 600 ms'], 'b']);
  });

  test('is not run early by an actor that is busy with another', () => {
    expect(new TestWorker().deliver('a').deliver('b', failedBefore(8, 640)).told).toEqual(['b back for 640 ms']);
  });

  test.each(['answer', 'fail'])(
    'is acknowledged once it heals, when forgetting its failure ends in %s',
    async (end) => {
      const worker = new TestWorker().deliver('a', failedBefore(3));
      await worker.calls.answer('run', 'done');
      expect(worker.told).toEqual([]);
      await worker.calls[end]('forgetFailure');
      expect(worker.told).toEqual(['a acknowledged']);
    },
  );
});

describe('a state request that failed before', () => {
  async function recalled(fields) {
    const worker = Object.assign(new TestWorker(), { hasFailedTwin: true }).deliver('a');
    await worker.calls.answer('recall', worker.delivery('twin', { ...failedBefore(7, 300), ...fields }));
    return worker;
  }

  test('merges with a new one, which goes on counting its attempts', async () => {
    const worker = await recalled({});
    await worker.calls.fail('run');
    expect(worker.calls.get('moveToRetryLane').input).toMatchObject({
      request: { rules: ['a', 'twin'] },
      failure: { attempts: 8, since: EPOCH - 1_000 },
    });
    await worker.calls.answer('moveToRetryLane');
    expect(worker.told).toEqual(['a acknowledged', 'twin acknowledged']);
  });

  test.each([
    ['is not confirmed', ADMITTED],
    ['is for a version of the policy that this worker has not seen', NEWER_POLICY],
    ['is the very message in hand', { sequence: 1 }],
  ])('is left alone when it %s', async (_, fields) => {
    const worker = await recalled(fields);
    await worker.calls.answer('run', 'done');
    expect(worker.told).toEqual(['a acknowledged']);
  });

  test('is not looked for by an event', () => {
    const worker = Object.assign(new TestWorker(), { hasFailedTwin: true }).deliver('a', EVENT);
    expect(worker.calls.made).toEqual(['run']);
  });
});
