import { assign, createActor, fromPromise, setup, type ActorRefFrom } from 'xstate';
import { systemClock, type Clock } from './clock.ts';
import { errorOf, outputOf, unprovided } from './effect.ts';

/** Times are milliseconds since the epoch. `undefined` means never. */
export interface ScheduleInput {
  dueAt: number | undefined;
  /** The first time on the schedule after this one. */
  nextRun: (after: number) => number | undefined;
}

interface ScheduleContext extends ScheduleInput {
  clock: Clock;
  startedAt: number;
  /** Passes of this run that left something behind. */
  passes: number;
  /** Failures since the last recorded run, of any step. */
  failures: number;
}

/** What the stored policy says. `undefined` when it is gone, or is another version. */
type Stored = { nextRun: number | undefined } | undefined;

/** With the backoff, these span about four minutes. What is still left then waits for the next run. */
const MAX_PASSES = 9;
const FIRST_BACKOFF_MS = 1_000;
const LONGEST_BACKOFF_MS = 120_000;
/** A timer cannot be set for over 24 days, and does not follow the wall clock when that is corrected. */
const LONGEST_WAIT_MS = 60_000;

const isPast = (time: number | undefined, clock: Clock): boolean => time !== undefined && time <= clock.now();
const backoffAfter = (failures: number): number => Math.min(FIRST_BACKOFF_MS * 2 ** (failures - 1), LONGEST_BACKOFF_MS);

/** A pass that would come after the next run is due would hold up the objects which that run is for. */
function hasRoomForPass({ passes, failures, clock, nextRun, startedAt }: ScheduleContext): boolean {
  return passes < MAX_PASSES && clock.now() + backoffAfter(failures + 1) < (nextRun(startedAt) ?? Infinity);
}

const report = { type: 'report', params: errorOf } as const;

/**
 * One version of a cleanup or deleting policy. A run counts only once it is in the policy's status, and all that the
 * machine knows comes from there: so the next leader does a run that was cut short, and not one that was completed.
 */
export const cleanupScheduleMachine = setup({
  types: { context: {} as ScheduleContext, input: {} as ScheduleInput & { clock: Clock } },
  actors: {
    read: fromPromise<Stored>(unprovided),
    sweep: fromPromise<{ unfinished: boolean }>(unprovided),
    record: fromPromise<unknown, number>(unprovided),
  },
  actions: {
    report: (_, _error: unknown): void => unprovided(),
    adopt: assign((_, stored: Stored) => ({ dueAt: stored?.nextRun })),
    countFailure: assign({ failures: ({ context }) => context.failures + 1 }),
    beginPass: assign(({ context }) => ({ startedAt: context.clock.now(), passes: context.passes + 1 })),
    advance: assign(({ context }) => ({ dueAt: context.nextRun(context.startedAt) })),
  },
  guards: {
    isDue: ({ context }) => isPast(context.dueAt, context.clock),
    isNeverDue: ({ context }) => context.dueAt === undefined,
    isSuperseded: (_, stored: Stored) => stored === undefined,
    isStillDue: ({ context }, stored: Stored) => isPast(stored?.nextRun, context.clock),
    mayPassAgain: ({ context }, { unfinished }: { unfinished: boolean }) => unfinished && hasRoomForPass(context),
  },
  delays: {
    untilDue: ({ context }) => Math.max(0, Math.min((context.dueAt ?? 0) - context.clock.now(), LONGEST_WAIT_MS)),
    backoff: ({ context }) => backoffAfter(context.failures),
  },
}).createMachine({
  id: 'CleanupSchedule',
  context: ({ input }) => ({ ...input, startedAt: 0, passes: 0, failures: 0 }),
  initial: 'Waiting',
  states: {
    Waiting: {
      description: 'However many runs were missed, one is due',
      entry: assign({ passes: 0, failures: 0 }),
      always: { guard: 'isNeverDue', target: 'Ended' },
      after: {
        untilDue: [
          { guard: 'isDue', target: 'Confirming' },
          { target: 'Waiting', reenter: true },
        ],
      },
    },
    Confirming: {
      description: 'Reads the policy live: another leader may have run it, or someone changed it',
      invoke: {
        src: 'read',
        onDone: [
          { guard: { type: 'isSuperseded', params: outputOf }, target: 'Ended' },
          { guard: { type: 'isStillDue', params: outputOf }, target: 'Deleting' },
          { target: 'Waiting', actions: { type: 'adopt', params: outputOf } },
        ],
        onError: { target: 'BackingOff', actions: report },
      },
    },
    Deleting: {
      entry: 'beginPass',
      invoke: {
        src: 'sweep',
        onDone: [{ guard: { type: 'mayPassAgain', params: outputOf }, target: 'BackingOff' }, { target: 'Recording' }],
        onError: { target: 'BackingOff', actions: report },
      },
    },
    BackingOff: { entry: 'countFailure', after: { backoff: 'Confirming' } },
    Recording: {
      description: 'Writes status.lastExecutionTime',
      invoke: {
        src: 'record',
        input: ({ context }) => context.startedAt,
        onDone: { target: 'Waiting', actions: 'advance' },
        onError: { target: 'Unrecorded', actions: report },
      },
    },
    Unrecorded: {
      description: 'Only the write is tried again',
      entry: 'countFailure',
      after: { backoff: 'Recording' },
    },
    Ended: { description: 'The schedule has no more runs, or the policy has another version', type: 'final' },
  },
});

export interface ScheduleEffects {
  read(signal: AbortSignal): Promise<Stored>;
  sweep(signal: AbortSignal): Promise<{ unfinished: boolean }>;
  record(startedAt: number, signal: AbortSignal): Promise<void>;
  onError(error: unknown): void;
}

export type CleanupScheduleActor = ActorRefFrom<typeof cleanupScheduleMachine>;

export function startCleanupSchedule(
  schedule: ScheduleInput,
  effects: ScheduleEffects,
  clock: Clock = systemClock,
): CleanupScheduleActor {
  const machine = cleanupScheduleMachine.provide({
    actors: {
      read: fromPromise<Stored>(({ signal }) => effects.read(signal)),
      sweep: fromPromise<{ unfinished: boolean }>(({ signal }) => effects.sweep(signal)),
      record: fromPromise<unknown, number>(({ input, signal }) => effects.record(input, signal)),
    },
    actions: { report: (_, error) => effects.onError(error) },
  });
  return createActor(machine, { input: { ...schedule, clock }, clock }).start();
}
