import { Lifetime } from '@reeve/runtime';
import { assign, createActor, fromPromise, setup, type ActorRefFrom } from 'xstate';
import { systemClock, type Clock } from './clock.ts';
import { errorOf, outputOf, unprovided } from './effect.ts';

/** A Lease, for one term of office. */
export interface Lock {
  acquire(signal: AbortSignal): Promise<boolean>;
  /** False when the Lease was lost. An error leaves that open. */
  renew(signal: AbortSignal): Promise<boolean>;
  release(signal: AbortSignal): Promise<void>;
  /** How much longer the holder may act. */
  remainingMs(): number;
}

interface LeadershipInput {
  /** Called for each term, since a worker rejoins under a new identity. */
  newLock(): Lock;
  /** Between renewals, and between attempts to acquire. */
  periodMs: number;
}

const RELEASE_TIMEOUT_MS = 2_000;

const report = { type: 'report', params: errorOf } as const;

/** Holds a Lease that must be renewed: a singleton's leadership, or a worker's sign of life. */
export const leadershipMachine = setup({
  types: {
    context: {} as LeadershipInput & { lock: Lock },
    events: {} as { type: 'STOPPING' },
    input: {} as LeadershipInput,
  },
  actors: {
    acquire: fromPromise<boolean, Lock>(({ input, signal }) => input.acquire(signal)),
    renew: fromPromise<boolean, Lock>(({ input, signal }) => input.renew(signal)),
    release: fromPromise<unknown, Lock>(({ input, signal }) => input.release(signal)),
    /** Stops what the term began. */
    endTerm: fromPromise<unknown>(unprovided),
  },
  actions: {
    beginTerm: (): void => unprovided(),
    report: (_, _error: unknown): void => unprovided(),
  },
  guards: { isHeld: (_, held: boolean) => held },
  delays: {
    period: ({ context }) => context.periodMs,
    renewalTimeout: ({ context }) => 2 * context.periodMs,
    lapse: ({ context }) => context.lock.remainingMs(),
  },
}).createMachine({
  id: 'Leadership',
  context: ({ input }) => ({ ...input, lock: input.newLock() }),
  initial: 'Candidate',
  states: {
    Candidate: {
      // An acquisition that is cut short may still have been stored.
      on: { STOPPING: 'Resigning.releasing' },
      initial: 'acquiring',
      states: {
        acquiring: {
          invoke: {
            src: 'acquire',
            input: ({ context }) => context.lock,
            onDone: [
              { guard: { type: 'isHeld', params: outputOf }, target: '#Leadership.Leading' },
              { target: 'waiting' },
            ],
            onError: { target: 'waiting', actions: report },
          },
        },
        waiting: { after: { period: 'acquiring' } },
      },
    },
    Leading: {
      entry: 'beginTerm',
      on: { STOPPING: 'Resigning' },
      initial: 'renewed',
      states: {
        renewed: {
          after: { lapse: '#Leadership.Deposed' },
          initial: 'resting',
          states: {
            resting: { after: { period: 'renewing' } },
            renewing: {
              // One connection that hangs must not cost the term.
              after: { renewalTimeout: { target: 'renewing', reenter: true } },
              invoke: {
                src: 'renew',
                input: ({ context }) => context.lock,
                onDone: [
                  { guard: { type: 'isHeld', params: outputOf }, target: '#Leadership.Leading.renewed', reenter: true },
                  { target: '#Leadership.Deposed' },
                ],
                onError: { target: 'resting', actions: report },
              },
            },
          },
        },
      },
    },
    Deposed: {
      description: 'The Lease lapsed or was taken',
      entry: { type: 'report', params: () => new Error('the Lease was lost') },
      on: { STOPPING: 'Resigning' },
      initial: 'endingTerm',
      states: {
        endingTerm: {
          invoke: { src: 'endTerm', onDone: 'releasing', onError: { target: 'releasing', actions: report } },
        },
        releasing: {
          invoke: { src: 'release', input: ({ context }) => context.lock, onDone: 'out', onError: 'out' },
          after: { [RELEASE_TIMEOUT_MS]: 'out' },
        },
        out: { type: 'final' },
      },
      onDone: { target: 'Candidate', actions: assign({ lock: ({ context }) => context.newLock() }) },
    },
    Resigning: {
      initial: 'endingTerm',
      states: {
        endingTerm: {
          invoke: { src: 'endTerm', onDone: 'releasing', onError: { target: 'releasing', actions: report } },
        },
        releasing: {
          description: 'Lets a successor start at once',
          invoke: {
            src: 'release',
            input: ({ context }) => context.lock,
            onDone: 'out',
            onError: { target: 'out', actions: report },
          },
          after: { [RELEASE_TIMEOUT_MS]: 'out' },
        },
        out: { type: 'final' },
      },
      onDone: 'Stopped',
    },
    Stopped: { type: 'final' },
  },
});

export interface LeadershipOptions<TLock extends Lock> {
  newLock(): TLock;
  periodMs: number;
  /** Starts the holder's work, which must stop when `term` ends. */
  lead(term: Lifetime, lock: TLock): void;
  onError(error: unknown): void;
  clock?: Clock;
}

/** To stop, send `STOPPING` and wait for the actor to finish. */
export function startLeadership<TLock extends Lock>(
  options: LeadershipOptions<TLock>,
): ActorRefFrom<typeof leadershipMachine> {
  let term: Lifetime | undefined;
  const machine = leadershipMachine.provide({
    actors: { endTerm: fromPromise<unknown>(async () => term?.end()) },
    actions: {
      beginTerm: ({ context }) => options.lead((term = new Lifetime()), context.lock as TLock),
      report: (_, error) => options.onError(error),
    },
  });
  const input = { newLock: () => options.newLock(), periodMs: options.periodMs };
  return createActor(machine, { input, clock: options.clock ?? systemClock }).start();
}
