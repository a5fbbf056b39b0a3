import { assign, createActor, fromPromise, setup, type ActorRefFrom } from 'xstate';
import { systemClock, type Clock } from './clock.ts';
import { errorOf, unprovided } from './effect.ts';

export interface EntrySchedule {
  /** Left out for a watched resource, which is loaded once and then kept fresh by its watch. */
  periodMs?: number;
  /** Attempts in a row that may fail before the entry counts as failing. */
  retryLimit: number;
}

const FIRST_BACKOFF_MS = 250;
const LONGEST_BACKOFF_MS = 30_000;

/** Loads one GlobalContextEntry, and again after each period. */
export const globalEntryMachine = setup({
  types: { context: {} as EntrySchedule & { failures: number }, input: {} as EntrySchedule },
  actors: { load: fromPromise<unknown>(unprovided) },
  actions: {
    countFailure: assign({ failures: ({ context }) => context.failures + 1 }),
    fail: (_, _error: unknown): void => unprovided(),
  },
  guards: {
    isPolled: ({ context }) => context.periodMs !== undefined,
    mayRetry: ({ context }) => context.failures + 1 < context.retryLimit,
  },
  delays: {
    period: ({ context }) => context.periodMs ?? 0,
    backoff: ({ context: { failures, periodMs = Infinity } }) =>
      Math.min(FIRST_BACKOFF_MS * 2 ** (failures - 1), LONGEST_BACKOFF_MS, periodMs),
  },
}).createMachine({
  id: 'GlobalEntry',
  context: ({ input }) => ({ ...input, failures: 0 }),
  initial: 'Loading',
  states: {
    Loading: {
      invoke: {
        src: 'load',
        onDone: [{ guard: 'isPolled', target: 'Fresh' }, { target: 'Watched' }],
        onError: [
          { guard: 'mayRetry', target: 'Retrying', actions: 'countFailure' },
          { target: 'Failing', actions: ['countFailure', { type: 'fail', params: errorOf }] },
        ],
      },
    },
    Fresh: { entry: assign({ failures: 0 }), after: { period: 'Loading' } },
    Retrying: { description: 'Rules still get the last answer', after: { backoff: 'Loading' } },
    Failing: { description: 'Rules that read the entry end in an error', after: { backoff: 'Loading' } },
    Watched: { description: 'A watch keeps the entry from here on', type: 'final' },
  },
});

export interface EntryEffects {
  load(signal: AbortSignal): Promise<void>;
  fail(error: unknown): void;
}

export function startGlobalEntry(
  schedule: EntrySchedule,
  effects: EntryEffects,
  clock: Clock = systemClock,
): ActorRefFrom<typeof globalEntryMachine> {
  const machine = globalEntryMachine.provide({
    actors: { load: fromPromise<unknown>(({ signal }) => effects.load(signal)) },
    actions: { fail: (_, error) => effects.fail(error) },
  });
  return createActor(machine, { input: schedule, clock }).start();
}
