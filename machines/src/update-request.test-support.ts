import { Slots } from '@reeve/runtime';
import { createActor } from 'xstate';
import { Calls, EPOCH, TestClock } from './simulation.test-support.ts';
import { updateRequestActors } from './update-request.ts';

export const KEY = 'kpol/quota.Namespace/team';
export const RUN_TIMEOUT_MS = 30_000;
export const CONFIRM_TIMEOUT_MS = 60_000;

/** The fields that make each sort of request. */
export const ADMITTED = { cause: 'CREATE', confirm: {} };
export const EVENT = { cause: 'CONNECT', event: { subresource: 'exec', data: { clear: {} } } };
export const TICK = { cause: 'tick', lane: 'bulk' };
export const NEWER_POLICY = { policy: { kind: 'ClusterPolicy', name: 'quota', uid: 'p', generation: 2 } };
export const failedBefore = (attempts, dueInMs = 0, parked = false) => ({
  lane: 'retry',
  failure: { attempts, parked, dueAt: EPOCH + dueInMs, since: EPOCH - 1_000, message: 'no namespace' },
});

/** Binding the machine costs more than a short path through it, so it is bound once, to whichever worker is newest. */
let current;
const effects = {
  confirm: (deliveries, signal) => current.call('confirm', deliveries, signal),
  awaitPolicy: (deliveries, signal) => current.call('awaitPolicy', deliveries, signal),
  recall: (request) => current.call('recall', request),
  run: (work, signal) => current.call('run', work, signal),
  moveToRetryLane: (request, failure) => current.call('moveToRetryLane', { request, failure }),
  moveToBulkLane: (request) => current.call('moveToBulkLane', { request }),
  forgetFailure: (request) => current.call('forgetFailure', request),
  requestSlot: (key, lane, grant) => current.requestSlot(key, lane, grant),
  releaseSlot: (key) => current.releaseSlot(key),
  announce: (state, { outcome }) => current.announced.push(state === 'Completed' ? `Completed ${outcome}` : state),
};
let logic;

/** What surrounds one UpdateRequest actor. Each lane has one slot, and the policy cache is at generation 1. */
export class TestWorker {
  clock = new TestClock();
  calls = new Calls();
  slots = { live: new Slots(1), retry: new Slots(1), bulk: new Slots(1) };
  /** The lane whose slot the actor holds or waits for. */
  lane;
  announced = [];
  /** What JetStream was told, in order. */
  told = [];
  cachedGeneration = 1;
  hasFailedTwin = false;
  isHeld = false;
  random = 0;
  actor;
  #sequence = 0;

  /** Each request names one rule, after itself, so that a run shows which requests it covers. */
  delivery(id, { lane = 'live', sequence = ++this.#sequence, ...fields } = {}) {
    const request = {
      format: 1,
      id,
      createdAt: this.clock.now(),
      cause: 'sync',
      policy: { kind: 'ClusterPolicy', name: 'quota', uid: 'p', generation: 1 },
      trigger: { apiVersion: 'v1', kind: 'Namespace', name: 'team', uid: 't' },
      rules: [id],
      ...fields,
    };
    const message = {
      sequence,
      acknowledge: () => this.tell(id, 'acknowledged'),
      release: (delayMs) => this.tell(id, delayMs ? `back for ${delayMs} ms` : 'back'),
    };
    return { request, lane, message };
  }

  /** The first delivery starts the actor. */
  deliver(id, fields?, inspect?) {
    const delivery = this.delivery(id, fields);
    if (this.actor) this.actor.send({ type: 'DELIVERED', delivery });
    else this.#start(delivery, inspect);
    return this;
  }

  /** Gives every lane's slot to someone else. */
  crowd() {
    for (const slots of Object.values(this.slots)) slots.request('another', () => undefined);
    return this;
  }

  free(lane) {
    this.slots[lane].release('another');
  }

  confirmAll() {
    return this.calls.answer('confirm', this.calls.get('confirm').input);
  }

  tell(id, what) {
    this.told.push(`${id} ${what}`);
  }

  call(name, input, signal?) {
    return this.calls.make(name, input, signal);
  }

  requestSlot(key, lane, grant) {
    this.lane = lane;
    this.slots[lane].request(key, grant);
  }

  releaseSlot(key) {
    this.lane = undefined;
    for (const slots of Object.values(this.slots)) slots.release(key);
  }

  #start(first, inspect) {
    adopt(this);
    const surroundings = {
      clock: this.clock,
      random: () => this.random,
      runTimeoutMs: RUN_TIMEOUT_MS,
      confirmTimeoutMs: CONFIRM_TIMEOUT_MS,
      policyIsBehind: ({ request }) => request.policy.generation > this.cachedGeneration,
      failedBefore: () => this.hasFailedTwin,
      isHeld: () => this.isHeld,
    };
    // The first transitions are taken as an actor is created, so an inspector has to be there from the start.
    const bound = () => updateRequestActors(effects, surroundings)(KEY, first);
    const options = { input: { key: KEY, first, surroundings }, clock: this.clock, inspect };
    this.actor = inspect ? createActor((logic ??= bound().logic), options) : bound();
    this.actor.start();
  }
}

function adopt(worker) {
  current = worker;
}
