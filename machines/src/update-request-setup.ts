import {
  mergeRequests,
  nextFailure,
  type Delivery,
  type Failure,
  type Lane,
  type UpdateRequest,
} from '@reeve/requests';
import { assign, enqueueActions, fromPromise, setup } from 'xstate';
import type { Clock } from './clock.ts';
import { unprovided } from './effect.ts';
import {
  EMPTY_INBOX,
  everyDelivery,
  mostUrgentLane,
  nextBatch,
  withDelivery,
  without,
  type Inbox,
} from './request-inbox.ts';

/** `moot` is a request that turned out to ask for nothing: its operation was never stored, or its policy is gone. */
export type RunOutcome = 'done' | 'moot';

export interface Postponement {
  request: UpdateRequest;
  failure: Failure;
  from: readonly Delivery[];
}

export type AnnouncedState =
  | `Pending.${'confirming' | 'awaitingPolicy' | 'queued' | 'held'}`
  | 'Processing'
  | 'Completed'
  | `Failed.${'backoff' | 'parked'}`
  | 'Released';

/** What every actor of one worker shares. It answers questions, and has no effects. */
export interface Surroundings {
  clock: Clock;
  random(): number;
  runTimeoutMs: number;
  confirmTimeoutMs: number;
  policyIsBehind(delivery: Delivery): boolean;
  /** Whether a request that this one would merge with waits on the retry lane. */
  failedBefore(request: UpdateRequest): boolean;
  /** Whether the policy is paused, or Kyverno does the work. */
  isHeld(request: UpdateRequest): boolean;
}

export interface RequestContext {
  key: string;
  surroundings: Surroundings;
  inbox: Inbox;
  /** The deliveries that the present state is about. */
  batch: readonly Delivery[];
  /** The batch as one request. */
  request: UpdateRequest;
  /** The patches applied so far. The run adds to it, so that it survives an abort. */
  applied: Set<string>;
  outcome: RunOutcome | 'unconfirmed' | undefined;
  failure: Failure | undefined;
  /** The latest read of the trigger: whom it was for, when it began, and how many were made since the last delivery. */
  check: { deliveries: readonly Delivery[]; at: number; count: number };
  /** The shard is being handed over: finish the run in progress, and give back the rest. */
  draining: boolean;
}

export type RequestEvent =
  | { type: 'DELIVERED'; delivery: Delivery }
  | { type: 'SLOT_GRANTED' }
  | { type: 'SHARD_DRAINING' }
  | { type: 'SHARD_LOST' };

/** A longer wait is left to JetStream's delayed redelivery, so that a worker keeps actors only for work in hand. */
const HOLD_LIMIT_MS = 1_000;
const FIRST_RECHECK_MS = 5;
const LAST_RECHECK_MS = 5_000;
/** Held work goes on at most this long after its hold has ended. */
const LONGEST_HELD_REST_MS = 30_000;

const now = (context: RequestContext): number => context.surroundings.clock.now();
const ageOf = (context: RequestContext, { request }: Delivery): number => now(context) - request.createdAt;
const dueIn = (context: RequestContext, { request }: Delivery): number => (request.failure?.dueAt ?? 0) - now(context);
const recheckMs = (context: RequestContext): number => FIRST_RECHECK_MS * 2 ** (context.check.count - 1);
const batchDueIn = (context: RequestContext): number =>
  Math.max(0, ...context.batch.map((each) => dueIn(context, each)));
const admit = (context: RequestContext, inbox: Inbox, delivery: Delivery): Inbox =>
  withDelivery(inbox, delivery, (each) => context.surroundings.policyIsBehind(each));

/** Age alone is not enough, since a backlog can be older than the timeout: a read after the timeout must have said no. */
function expired({ inbox, check, surroundings }: RequestContext): Delivery[] {
  const checked = inbox.unconfirmed.filter((each) => check.deliveries.includes(each));
  return checked.filter(({ request }) => check.at - request.createdAt >= surroundings.confirmTimeoutMs);
}

function take(context: RequestContext, batch: readonly Delivery[]): Partial<RequestContext> {
  const request = mergeRequests(batch.map((delivery) => delivery.request));
  return {
    batch,
    request,
    inbox: without(context.inbox, batch),
    applied: new Set(request.applied),
    outcome: undefined,
  };
}

function failed(context: RequestContext, error: unknown): Partial<RequestContext> {
  return { failure: nextFailure(context.request.failure, error, now(context), context.surroundings.random()) };
}

/** The vocabulary of the UpdateRequest machine: its effects, guards, delays and changes of context. */
export const updateRequestSetup = setup({
  types: {
    context: {} as RequestContext,
    events: {} as RequestEvent,
    input: {} as { key: string; first: Delivery; surroundings: Surroundings },
  },
  actors: {
    confirm: fromPromise<readonly Delivery[], readonly Delivery[]>(unprovided),
    awaitPolicy: fromPromise<readonly Delivery[], readonly Delivery[]>(unprovided),
    recall: fromPromise<Delivery | undefined, UpdateRequest>(unprovided),
    run: fromPromise<RunOutcome, { request: UpdateRequest; lane: Lane; applied: Set<string> }>(unprovided),
    moveToRetryLane: fromPromise<unknown, Postponement>(unprovided),
    moveToBulkLane: fromPromise<unknown, UpdateRequest>(unprovided),
    forgetFailure: fromPromise<unknown, UpdateRequest>(unprovided),
  },
  actions: {
    requestSlot: (_, _lane: Lane): void => unprovided(),
    releaseSlot: (): void => unprovided(),
    announce: (_, _state: AnnouncedState): void => unprovided(),

    beginCheck: assign(({ context }) => ({
      check: { deliveries: context.inbox.unconfirmed, at: now(context), count: context.check.count + 1 },
    })),
    markConfirmed: assign(({ context }, confirmed: readonly Delivery[]) => ({
      inbox: confirmed.reduce(
        (inbox, each) => admit(context, inbox, { ...each, request: { ...each.request, confirm: undefined } }),
        without(context.inbox, confirmed),
      ),
    })),
    markReady: assign(({ context }, deliveries: readonly Delivery[]) => {
      const inbox = without(context.inbox, deliveries);
      return { inbox: { ...inbox, ready: [...inbox.ready, ...deliveries] } };
    }),
    takeNextBatch: assign(({ context }) => take(context, nextBatch(context.inbox))),
    takeFirst: assign(({ context }, stage: keyof Inbox) => take(context, context.inbox[stage].slice(0, 1))),
    takeExpired: assign(({ context }) => ({ ...take(context, expired(context).slice(0, 1)), outcome: 'unconfirmed' })),
    absorb: assign(({ context }, twin: Delivery | undefined) => {
      const held = [...context.batch, ...everyDelivery(context.inbox)];
      const known = held.some(({ message }) => message.sequence === twin?.message.sequence);
      const ready = twin && !twin.request.confirm && !context.surroundings.policyIsBehind(twin);
      return ready && !known ? take(context, [...context.batch, twin]) : {};
    }),
    succeed: assign((_, outcome: RunOutcome) => ({ outcome })),
    fail: assign(({ context }, error: unknown) => failed(context, error)),
    timeOut: assign(({ context }) =>
      failed(context, `the run was aborted after ${context.surroundings.runTimeoutMs / 1000} s`),
    ),
    resumeBatch: assign(({ context }) => ({
      batch: [],
      inbox: context.batch.reduce((inbox, delivery) => admit(context, inbox, delivery), context.inbox),
    })),
    startDraining: assign({ draining: true }),
  },
  guards: {
    isHeld: ({ context }) => context.surroundings.isHeld(context.request),
    isLive: ({ context }) => mostUrgentLane(context.batch) === 'live',
    isDraining: ({ context }) => context.draining,
    hasWork: ({ context }) => everyDelivery(context.inbox).length > 0,
    hasUnconfirmed: ({ context }) => context.inbox.unconfirmed.length > 0,
    hasEarly: ({ context }) => context.inbox.early.length > 0,
    hasReady: ({ context }) => context.inbox.ready.length > 0,
    hasExpired: ({ context }) => expired(context).length > 0,
    hasUnchecked: ({ context }) => context.inbox.unconfirmed.some((each) => !context.check.deliveries.includes(each)),
    worthHolding: ({ context }) =>
      recheckMs(context) < HOLD_LIMIT_MS &&
      context.inbox.unconfirmed.some((each) => ageOf(context, each) < HOLD_LIMIT_MS),
    outranksQueued: ({ context, event }) =>
      event.type === 'DELIVERED' &&
      event.delivery.lane === 'live' &&
      mostUrgentLane(everyDelivery(context.inbox)) !== 'live',
    hasFailedTwin: ({ context }) => !context.request.event && context.surroundings.failedBefore(context.request),
    hadFailed: ({ context }) => context.request.failure !== undefined,
    isParked: ({ context }) => context.failure?.parked === true,
    isDue: ({ context }) => context.batch.length > 0 && batchDueIn(context) === 0,
    isLongWait: ({ context }) => context.batch.length === 0 || batchDueIn(context) > HOLD_LIMIT_MS,
  },
  delays: {
    recheck: ({ context }) => recheckMs(context),
    runTimeout: ({ context }) => context.surroundings.runTimeoutMs,
    untilDue: ({ context }) => batchDueIn(context),
  },
}).extend({
  actions: {
    accept: enqueueActions(({ context, event, enqueue }) => {
      if (event.type !== 'DELIVERED') return;
      const waitMs = dueIn(context, event.delivery);
      if (waitMs > 0) enqueue(() => event.delivery.message.release(waitMs));
      else
        enqueue.assign({ inbox: admit(context, context.inbox, event.delivery), check: { ...context.check, count: 0 } });
    }),
    acknowledgeBatch: enqueueActions(({ context, enqueue }) => {
      enqueue(() => context.batch.forEach(({ message }) => message.acknowledge()));
      enqueue.assign({ batch: [] });
    }),
    /** Until the batch is due, or for `atLeastMs`. */
    giveBackBatch: enqueueActions(({ context, enqueue }, atLeastMs: number) => {
      const waitMs = Math.max(atLeastMs, batchDueIn(context));
      enqueue(() => context.batch.forEach(({ message }) => message.release(waitMs)));
      enqueue.assign({ batch: [] });
    }),
    /** The older held work is, the less often it comes back, so that a long pause costs little. */
    giveBackHeld: enqueueActions(({ context, enqueue }) => {
      for (const delivery of context.batch) {
        const waitMs = Math.min(Math.max(ageOf(context, delivery) / 2, HOLD_LIMIT_MS), LONGEST_HELD_REST_MS);
        enqueue(() => delivery.message.release(waitMs));
      }
      enqueue.assign({ batch: [] });
    }),
    giveBackUnconfirmed: enqueueActions(({ context, enqueue }) => {
      for (const delivery of context.inbox.unconfirmed) {
        const age = ageOf(context, delivery);
        const waitMs = Math.min(
          Math.max(age / 2, HOLD_LIMIT_MS),
          LAST_RECHECK_MS,
          context.surroundings.confirmTimeoutMs - age,
        );
        enqueue(() => delivery.message.release(Math.max(0, waitMs)));
      }
      enqueue.assign({ inbox: { ...context.inbox, unconfirmed: [] } });
    }),
    giveBackAll: enqueueActions(({ context, enqueue }) => {
      enqueue(() => [...context.batch, ...everyDelivery(context.inbox)].forEach(({ message }) => message.release()));
      enqueue.assign({ batch: [], inbox: EMPTY_INBOX });
    }),
  },
});
