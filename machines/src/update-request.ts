import type { Delivery, Failure, Lane, UpdateRequest } from '@reeve/requests';
import { createActor, fromPromise, type ActorRefFrom, type InspectionEvent } from 'xstate';
import { errorOf } from './effect.ts';
import { EMPTY_INBOX, everyDelivery, mostUrgentLane } from './request-inbox.ts';
import {
  updateRequestSetup,
  type AnnouncedState,
  type Postponement,
  type RequestContext,
  type RunOutcome,
  type Surroundings,
} from './update-request-setup.ts';

/** When the retry lane cannot be written, the request stays where it is for this long. */
const BUS_TROUBLE_MS = 5_000;

const failWithError = { type: 'fail', params: errorOf } as const;
const giveBack = { type: 'giveBackBatch', params: 0 } as const;

const waitUntilDue = {
  always: [
    { guard: 'isDue', target: '#Pending', actions: 'resumeBatch' },
    { guard: 'isLongWait', target: '#Next', actions: giveBack },
  ],
  after: { untilDue: { target: '#Pending', actions: 'resumeBatch' } },
  on: { SHARD_DRAINING: '#Released', DELIVERED: { target: '#Next', actions: [giveBack, 'accept'] } },
} as const;

/**
 * The work of one policy on one trigger. The actor lives while it holds deliveries, and it alone acknowledges, delays,
 * merges and parks them. Waits of over a second are JetStream's: the actor ends, and the next starts where it left off.
 */
export const updateRequestMachine = updateRequestSetup.createMachine({
  id: 'UpdateRequest',
  context: ({ input: { key, first, surroundings } }) => ({
    key,
    surroundings,
    inbox: EMPTY_INBOX,
    batch: [first],
    request: first.request,
    applied: new Set(),
    outcome: undefined,
    failure: first.request.failure,
    check: { deliveries: [], at: 0, count: 0 },
    draining: false,
  }),
  on: {
    DELIVERED: { actions: 'accept' },
    SHARD_DRAINING: { actions: 'startDraining' },
    SHARD_LOST: '.Released',
  },
  initial: 'Received',
  states: {
    Received: {
      always: [
        { guard: 'hadFailed', target: 'Failed.sorting' },
        { target: 'Pending', actions: 'resumeBatch' },
      ],
    },

    Pending: {
      id: 'Pending',
      on: { SHARD_DRAINING: 'Released' },
      initial: 'sorting',
      states: {
        sorting: {
          id: 'sorting',
          always: [
            { guard: 'hasUnconfirmed', target: 'confirming' },
            { guard: 'hasEarly', target: 'awaitingPolicy' },
            { target: 'queued' },
          ],
        },
        confirming: {
          description: 'Admission comes before storage: the operation must show in the cluster',
          entry: { type: 'announce', params: 'Pending.confirming' },
          initial: 'reading',
          states: {
            reading: {
              entry: 'beginCheck',
              invoke: {
                src: 'confirm',
                input: ({ context }) => context.check.deliveries,
                onDone: { target: 'judging', actions: { type: 'markConfirmed', params: ({ event }) => event.output } },
                onError: { target: '#Failed', actions: [{ type: 'takeFirst', params: 'unconfirmed' }, failWithError] },
              },
            },
            judging: {
              always: [
                { guard: 'hasEarly', target: '#awaitingPolicy' },
                { guard: 'hasReady', target: '#queued' },
                { guard: 'hasExpired', target: '#Completed', actions: 'takeExpired' },
                { guard: 'hasUnchecked', target: 'reading' },
                { guard: 'worthHolding', target: 'waiting' },
                { target: '#Next', actions: 'giveBackUnconfirmed' },
              ],
            },
            waiting: {
              after: { recheck: 'reading' },
              on: { DELIVERED: { target: '#sorting', actions: 'accept' } },
            },
          },
        },
        awaitingPolicy: {
          id: 'awaitingPolicy',
          description: "This worker has not yet seen the policy's version",
          entry: { type: 'announce', params: 'Pending.awaitingPolicy' },
          invoke: {
            src: 'awaitPolicy',
            input: ({ context }) => context.inbox.early,
            onDone: { target: 'queued', actions: { type: 'markReady', params: ({ event }) => event.output } },
            onError: { target: '#Failed', actions: [{ type: 'takeFirst', params: 'early' }, failWithError] },
          },
        },
        queued: {
          id: 'queued',
          description: "Every slot of the request's lane is taken",
          entry: [
            { type: 'announce', params: 'Pending.queued' },
            // Live work that is not ready yet waits for this run, so it must not be left in a slower lane's line.
            { type: 'requestSlot', params: ({ context }) => mostUrgentLane(everyDelivery(context.inbox)) },
          ],
          on: {
            SLOT_GRANTED: [
              { guard: 'isHeld', target: 'held', actions: { type: 'takeFirst', params: 'ready' } },
              { target: '#Processing', actions: 'takeNextBatch' },
            ],
            DELIVERED: { guard: 'outranksQueued', target: 'sorting', actions: ['releaseSlot', 'accept'] },
          },
        },
        held: {
          description: 'The policy is paused, or Kyverno does its work. The request stays in the stream, at no attempt',
          entry: { type: 'announce', params: 'Pending.held' },
          exit: 'releaseSlot',
          on: { SHARD_DRAINING: { actions: 'startDraining' } },
          initial: 'starting',
          states: {
            starting: { always: [{ guard: 'isLive', target: 'moving' }, { target: 'resting' }] },
            moving: {
              description: 'Publishes to the bulk lane, as confirmed: by the end of the hold, the trigger may be gone',
              invoke: {
                src: 'moveToBulkLane',
                input: ({ context }) => context.request,
                onDone: { target: '#Next', actions: 'acknowledgeBatch' },
                onError: { target: '#Next', actions: { type: 'giveBackBatch', params: BUS_TROUBLE_MS } },
              },
            },
            // Freeing the slot at once would grant it to the next held actor within this call, and so on down the line.
            resting: { after: { 1: { target: '#Next', actions: 'giveBackHeld' } } },
          },
        },
      },
    },

    Processing: {
      id: 'Processing',
      entry: { type: 'announce', params: 'Processing' },
      exit: 'releaseSlot',
      after: { runTimeout: { target: 'Failed', actions: 'timeOut' } },
      initial: 'starting',
      states: {
        starting: { always: [{ guard: 'hasFailedTwin', target: 'merging' }, { target: 'running' }] },
        merging: {
          description: 'Takes over the state request that failed before, with its count of attempts',
          invoke: {
            src: 'recall',
            input: ({ context }) => context.request,
            onDone: { target: 'running', actions: { type: 'absorb', params: ({ event }) => event.output } },
            onError: { target: '#Failed', actions: failWithError },
          },
        },
        running: {
          invoke: {
            src: 'run',
            input: ({ context: { request, batch, applied } }) => ({ request, applied, lane: mostUrgentLane(batch) }),
            onDone: { target: '#Completed', actions: { type: 'succeed', params: ({ event }) => event.output } },
            onError: { target: '#Failed', actions: failWithError },
          },
        },
      },
    },

    Completed: {
      id: 'Completed',
      entry: { type: 'announce', params: 'Completed' },
      initial: 'starting',
      states: {
        starting: { always: [{ guard: 'hadFailed', target: 'healing' }, { target: 'acknowledged' }] },
        healing: {
          // An entry that could not be removed is swept up later. Running again would be the greater harm.
          invoke: {
            src: 'forgetFailure',
            input: ({ context }) => context.request,
            onDone: 'acknowledged',
            onError: 'acknowledged',
          },
        },
        acknowledged: { entry: 'acknowledgeBatch', always: '#Next' },
      },
    },

    Failed: {
      id: 'Failed',
      initial: 'moving',
      states: {
        moving: {
          description: 'Publishes to the retry lane, and only then acknowledges',
          invoke: {
            src: 'moveToRetryLane',
            input: ({ context: { request, applied, failure, batch } }) => ({
              request: { ...request, applied: request.event && applied.size > 0 ? [...applied] : undefined },
              failure: failure as Failure,
              from: batch,
            }),
            onDone: { target: 'sorting', actions: 'acknowledgeBatch' },
            onError: { target: '#Next', actions: { type: 'giveBackBatch', params: BUS_TROUBLE_MS } },
          },
        },
        sorting: { always: [{ guard: 'isParked', target: 'parked' }, { target: 'backoff' }] },
        backoff: {
          description: '5 ms after the first failure, and twice as long after each of 15 retries',
          entry: { type: 'announce', params: 'Failed.backoff' },
          ...waitUntilDue,
        },
        parked: {
          description: 'Tried every 5 minutes, or when woken',
          entry: { type: 'announce', params: 'Failed.parked' },
          ...waitUntilDue,
        },
      },
    },

    Next: {
      id: 'Next',
      always: [
        { guard: 'isDraining', target: 'Released' },
        { guard: 'hasWork', target: 'Pending' },
        { target: 'Done' },
      ],
    },

    Released: {
      id: 'Released',
      description: 'The shard has moved: what was in hand goes back to the stream',
      type: 'final',
      entry: [{ type: 'announce', params: 'Released' }, 'releaseSlot', 'giveBackAll'],
    },

    Done: { description: 'Nothing is left in hand', type: 'final' },
  },
});

export type UpdateRequestActor = ActorRefFrom<typeof updateRequestMachine>;

export interface RequestEffects {
  /** Reads the trigger once, and answers with the deliveries that it confirms. */
  confirm(deliveries: readonly Delivery[], signal: AbortSignal): Promise<readonly Delivery[]>;
  /** Resolves once the cache has the policy's version, or a live read shows that it never will. */
  awaitPolicy(deliveries: readonly Delivery[], signal: AbortSignal): Promise<void>;
  /** Fetches the failed state request that waits on the retry lane. */
  recall(request: UpdateRequest): Promise<Delivery | undefined>;
  run(work: { request: UpdateRequest; lane: Lane; applied: Set<string> }, signal: AbortSignal): Promise<RunOutcome>;
  /** Rejects when the request is not to be acknowledged: NATS is away, or an operator has taken it over. */
  moveToRetryLane(request: UpdateRequest, failure: Failure, from: readonly Delivery[]): Promise<void>;
  moveToBulkLane(request: UpdateRequest): Promise<unknown>;
  forgetFailure(request: UpdateRequest): Promise<void>;
  requestSlot(key: string, lane: Lane, grant: () => void): void;
  releaseSlot(key: string): void;
  announce(state: AnnouncedState, context: RequestContext): void;
}

/** Binds the machine to a worker's effects. The function that it returns creates one actor, not yet started. */
export function updateRequestActors(
  effects: RequestEffects,
  surroundings: Surroundings,
  inspect?: (event: InspectionEvent) => void,
): (key: string, first: Delivery) => UpdateRequestActor {
  const machine = updateRequestMachine.provide({
    actors: {
      confirm: fromPromise(({ input, signal }) => effects.confirm(input, signal)),
      awaitPolicy: fromPromise(({ input, signal }) => effects.awaitPolicy(input, signal).then(() => input)),
      recall: fromPromise(({ input }) => effects.recall(input)),
      run: fromPromise(({ input, signal }) => effects.run(input, signal)),
      moveToRetryLane: fromPromise<unknown, Postponement>(({ input }) =>
        effects.moveToRetryLane(input.request, input.failure, input.from),
      ),
      moveToBulkLane: fromPromise<unknown, UpdateRequest>(({ input }) => effects.moveToBulkLane(input)),
      forgetFailure: fromPromise<unknown, UpdateRequest>(({ input }) => effects.forgetFailure(input)),
    },
    actions: {
      requestSlot: ({ context, self }, lane) =>
        effects.requestSlot(context.key, lane, () => self.send({ type: 'SLOT_GRANTED' })),
      releaseSlot: ({ context }) => effects.releaseSlot(context.key),
      announce: ({ context }, state) => effects.announce(state, context),
    },
  });
  return (key, first) =>
    createActor(machine, { input: { key, first, surroundings }, clock: surroundings.clock, inspect });
}
