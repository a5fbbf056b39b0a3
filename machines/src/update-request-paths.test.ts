import assert from 'node:assert/strict';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { EPOCH, stateOf } from './simulation.test-support.ts';
import { updateRequestMachine } from './update-request.ts';
import {
  ADMITTED,
  CONFIRM_TIMEOUT_MS,
  EVENT,
  failedBefore,
  NEWER_POLICY,
  TestWorker,
  TICK,
} from './update-request.test-support.ts';
import { callMoves, eventMoves, timerMoves, walk } from './walk.test-support.ts';

const SORTS = {
  state: {},
  event: EVENT,
  tick: TICK,
  early: NEWER_POLICY,
  // One re-check short of being given back.
  admitted: { ...ADMITTED, createdAt: EPOCH - 995 },
  overdue: { ...ADMITTED, createdAt: EPOCH - CONFIRM_TIMEOUT_MS },
  due: failedBefore(3),
  soon: failedBefore(3, 20),
};
/** Being parked makes a difference only to the request that starts the actor. */
const FIRST_SORTS = { ...SORTS, woken: failedBefore(16, 0, true), parkedSoon: failedBefore(16, 20, true) };

/** Keeps its own account of what happened to each request, and holds the actor to it. */
class AuditedWorker extends TestWorker {
  accounts = new Map();
  faults = [];
  #left;

  constructor(deliveries) {
    super();
    this.#left = deliveries;
    this.crowd();
  }

  receive(sort, inspect?) {
    this.#left--;
    return this.deliver(`${sort}-${this.accounts.size}`, FIRST_SORTS[sort], inspect);
  }

  delivery(id, fields) {
    const delivery = super.delivery(id, fields);
    const { request } = delivery;
    const early = request.policy.generation > this.cachedGeneration;
    this.accounts.set(id, { request, unconfirmed: !!request.confirm, early, mayEnd: false, told: 0 });
    return delivery;
  }

  tell(id, what) {
    const account = this.accounts.get(id);
    this.#demand(++account.told === 1, `${id} was answered twice`);
    this.#demand(what !== 'acknowledged' || account.mayEnd, `${id} was acknowledged, and its work is lost`);
  }

  call(name, input, signal) {
    const at = this.clock.now();
    const accountsOf = (ids) => ids.map((id) => this.accounts.get(id));
    const covered = accountsOf(
      Array.isArray(input) ? input.map(({ request }) => request.id) : (input.request?.rules ?? []),
    );
    if (name === 'run') this.#auditRun(covered);
    const answer = super.call(name, input, signal);
    // Registered before the actor's own handler, so that the account is up to date when the actor goes on.
    answer.then(
      (value) => {
        for (const account of covered) {
          if (name === 'awaitPolicy') account.early = false;
          else if (name !== 'confirm') account.mayEnd = true;
          else if (value.some(({ request }) => request.id === account.request.id)) account.unconfirmed = false;
          else account.mayEnd = at - account.request.createdAt >= CONFIRM_TIMEOUT_MS;
        }
      },
      () => undefined,
    );
    return answer;
  }

  requestSlot(key, lane, grant) {
    this.#demand(this.lane === undefined, 'a second slot was asked for');
    this.crowd();
    super.requestSlot(key, lane, grant);
  }

  moves() {
    const { calls, actor } = this;
    const answers = {
      confirm: (asked) => ({ all: asked, none: [], ...(asked.length > 1 && { last: asked.slice(-1) }) }),
      run: () => ({ done: 'done' }),
      recall: () => ({ nothing: undefined }),
    };
    const moves = {
      ...callMoves(calls, answers),
      ...timerMoves(this.clock),
      ...eventMoves(actor, ['SHARD_DRAINING', 'SHARD_LOST']),
    };
    // A recall takes no signal, so it stays open after the run's timeout.
    if (stateOf(actor) === 'Processing.merging' && this.#left > 0) {
      moves['recall finds a twin'] = () => {
        this.#left--;
        return calls.answer('recall', this.delivery(`twin-${this.accounts.size}`, SORTS.soon));
      };
    }
    if (stateOf(actor) === 'Pending.queued') {
      moves['a slot is free'] = () => this.#grant(false);
      moves['a slot is free, and a twin failed'] = () => this.#grant(true);
      moves['a slot is free, and the policy is held'] = () => this.#grant(false, true);
    }
    if (this.#left > 0) for (const sort of Object.keys(SORTS)) moves[`${sort} arrives`] = () => this.receive(sort);
    return moves;
  }

  /** Requests differ only in what can still matter: once confirmed, an admitted one is like any other. */
  situation() {
    const { inbox, batch, draining, check } = this.actor.getSnapshot().context;
    const sortOf = ({ request }) => [!!request.event, request.failure?.parked, request.confirm && request.createdAt];
    const waiting = [inbox.unconfirmed, inbox.early, inbox.ready].map((stage) =>
      stage.map((each) => [sortOf(each), each.lane, check.deliveries.includes(each)]),
    );
    const line = stateOf(this.actor) === 'Pending.queued' && this.lane;
    const timeMatters = this.#left > 0 || inbox.unconfirmed.length > 0;
    return [waiting, batch.map(sortOf), draining, this.#left, line, timeMatters && this.clock.now() > EPOCH];
  }

  check() {
    assert.deepEqual(this.faults, []);
    const state = stateOf(this.actor);
    const hasSlot = /^(Pending\.(queued|held)|Processing)/.test(state);
    assert.equal(this.lane !== undefined, hasSlot, `the slot is wrong in ${state}`);
    if (this.actor.getSnapshot().status === 'active') {
      const { unconfirmed, early, ready } = this.actor.getSnapshot().context.inbox;
      const holdsLiveWork = [...unconfirmed, ...early, ...ready].some(({ lane }) => lane === 'live');
      if (state === 'Pending.queued') assert.equal(this.lane === 'live', holdsLiveWork, 'it waits in the wrong line');
      const waitsFor = this.calls.open.length + this.clock.timers.length;
      assert.ok(hasSlot || waitsFor > 0, `nothing will ever end ${state}`);
      return;
    }
    assert.deepEqual(this.clock.timers, [], 'a timer is left');
    assert.ok(!this.calls.waiting.includes('run'), 'a run is left');
    // A twin that was recalled and not taken over never left the stream.
    for (const [id, { told }] of this.accounts) assert.ok(told === 1 || id.startsWith('twin'), `${id} was dropped`);
  }

  #grant(hasFailedTwin, isHeld = false) {
    this.isHeld = isHeld;
    this.hasFailedTwin = hasFailedTwin;
    this.free(this.lane);
  }

  #auditRun(covered) {
    this.#demand(!this.calls.waiting.includes('run'), 'two runs at once');
    this.#demand(!this.isHeld, 'a run while the policy is held');
    this.#demand(this.lane !== undefined, 'a run without a slot');
    for (const account of covered) {
      const { id, event, failure } = account.request;
      this.#demand(!account.unconfirmed && !account.early, `${id} ran too early`);
      this.#demand(!event || covered.length === 1, `the event ${id} was merged`);
      this.#demand(id.startsWith('twin') || (failure?.dueAt ?? 0) <= this.clock.now(), `${id} ran before it was due`);
      account.mayEnd = false;
    }
  }

  /** An exception here would be thrown into the actor, which could take it for the failure of a run. */
  #demand(holds, fault) {
    if (!holds) this.faults.push(fault);
  }
}

test('with any two requests, every path settles each once and loses none, and no transition is left out', async () => {
  const starts = Object.keys(FIRST_SORTS).map((sort) => [
    sort,
    (inspect) => new AuditedWorker(2).receive(sort, inspect),
  ]);
  expect(await walk(updateRequestMachine, Object.fromEntries(starts))).toEqual([]);
}, 60_000);

test('long random paths with many requests keep the same invariants', async () => {
  const choices = fc.array(fc.nat(), { minLength: 60, maxLength: 60 });
  const path = fc.asyncProperty(fc.constantFrom(...Object.keys(FIRST_SORTS)), choices, async (first, picks) => {
    const worker = new AuditedWorker(8).receive(first, () => undefined);
    for (const pick of picks) {
      if (worker.actor.getSnapshot().status !== 'active') break;
      const moves = Object.entries(worker.moves()).filter(([name]) => !name.startsWith('SHARD'));
      await moves[pick % moves.length][1]();
      worker.check();
    }
    if (worker.actor.getSnapshot().status === 'active') worker.actor.send({ type: 'SHARD_LOST' });
    expect(worker.actor.getSnapshot().status).toBe('done');
    worker.check();
  });
  await fc.assert(path, { seed: 1, numRuns: 200 });
}, 60_000);
