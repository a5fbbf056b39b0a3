import { hasStatus, KubeError, type Following } from '@reeve/kube';
import { assign, createActor, fromPromise, setup, type ActorRefFrom } from 'xstate';
import { systemClock, type Clock } from './clock.ts';
import { errorOf, unprovided } from './effect.ts';

interface WatchContext {
  clock: Clock;
  silenceMs: number;
  /** Attempts in a row that failed or ended at once. */
  failures: number;
  retryAfterMs: number;
  /** False when the resourceVersion to resume from is missing or too old. */
  resumable: boolean;
  openedAt: number;
}

const FIRST_BACKOFF_MS = 100;
const LONGEST_BACKOFF_MS = 5_000;
/** A stream that ends sooner than this was refused in all but name, and reopening it at once would spin. */
const SHORTEST_HEALTHY_MS = 1_000;
/** A healthy server ends one so now and then. After this many failures in a row it is reported. */
const TOLERATED_FAILURES = 2;

const lastedLongEnough = ({ clock, openedAt }: WatchContext): boolean => clock.now() - openedAt >= SHORTEST_HEALTHY_MS;
const noteError = { type: 'noteError', params: errorOf } as const;
const report = { ...noteError, type: 'report' } as const;

/** Keeps one collection in view: lists it, follows its changes, and recovers from every way in which that can break. */
export const watchMachine = setup({
  types: {
    context: {} as WatchContext,
    events: {} as { type: 'PROGRESSED' },
    input: {} as { clock: Clock; silenceMs: number },
  },
  actors: {
    list: fromPromise<unknown>(unprovided),
    follow: fromPromise<unknown, { timeoutSeconds: number; onProgress(): void }>(unprovided),
  },
  actions: {
    report: (_, _error: unknown): void => unprovided(),
    noteError: assign(({ context }, error: unknown) => ({
      failures: context.failures + 1,
      retryAfterMs: (error instanceof KubeError && error.retryAfterMs) || 0,
      // 410 says that the version is too old, and 504 that it is too new. After a 403, listing again is polling.
      resumable: context.resumable && !hasStatus(error, 403, 404, 410, 504),
    })),
    noteRecovery: assign(({ context }) => (lastedLongEnough(context) ? { failures: 0 } : {})),
  },
  guards: {
    lastedLongEnough: ({ context }) => lastedLongEnough(context),
    keepsFailing: ({ context }) => context.failures >= TOLERATED_FAILURES,
    isResumable: ({ context }) => context.resumable,
  },
  delays: {
    silence: ({ context }) => context.silenceMs,
    backoff: ({ context: { failures, retryAfterMs } }) =>
      Math.max(retryAfterMs, Math.min(FIRST_BACKOFF_MS * 2 ** (failures - 1), LONGEST_BACKOFF_MS)),
  },
}).createMachine({
  id: 'Watch',
  context: ({ input }) => ({ ...input, failures: 0, retryAfterMs: 0, resumable: false, openedAt: 0 }),
  initial: 'Listing',
  states: {
    Listing: {
      invoke: {
        src: 'list',
        onDone: { target: 'Following', actions: assign({ resumable: true }) },
        onError: { target: 'BackingOff', actions: [noteError, report] },
      },
    },
    Following: {
      entry: assign({ openedAt: ({ context }) => context.clock.now() }),
      exit: 'noteRecovery',
      invoke: {
        src: 'follow',
        input: ({ context, self }) => ({
          timeoutSeconds: Math.max(1, Math.floor((context.silenceMs * 0.75) / 1000)),
          onProgress: () => self.send({ type: 'PROGRESSED' }),
        }),
        onDone: [
          { guard: 'lastedLongEnough', target: 'Following', reenter: true },
          {
            guard: 'keepsFailing',
            target: 'BackingOff',
            actions: [
              { type: 'noteError', params: undefined },
              { type: 'report', params: () => new Error('the watch keeps closing as soon as it opens') },
            ],
          },
          { target: 'BackingOff', actions: { type: 'noteError', params: undefined } },
        ],
        onError: { target: 'BackingOff', actions: [noteError, report] },
      },
      initial: 'listening',
      states: {
        listening: {
          description: 'The server is asked to end the stream sooner, so silence means a broken connection',
          on: { PROGRESSED: { target: 'listening', reenter: true } },
          after: {
            silence: {
              target: '#Watch.BackingOff',
              actions: [
                { type: 'noteError', params: undefined },
                { type: 'report', params: () => new Error('the watch went silent') },
              ],
            },
          },
        },
      },
    },
    BackingOff: {
      after: { backoff: [{ guard: 'isResumable', target: 'Following' }, { target: 'Listing' }] },
    },
  },
});

export interface WatchEffects {
  list(signal: AbortSignal): Promise<void>;
  follow(following: Following): Promise<void>;
}

export interface WatchOptions {
  silenceMs: number;
  onError(error: unknown): void;
  clock?: Clock;
}

export function startWatch(collection: WatchEffects, options: WatchOptions): ActorRefFrom<typeof watchMachine> {
  const { silenceMs, clock = systemClock } = options;
  const machine = watchMachine.provide({
    actors: {
      list: fromPromise<unknown>(({ signal }) => collection.list(signal)),
      follow: fromPromise<unknown, Omit<Following, 'signal'>>(({ input, signal }) =>
        collection.follow({ ...input, signal }),
      ),
    },
    actions: { report: (_, error) => options.onError(error) },
  });
  return createActor(machine, { input: { clock, silenceMs }, clock }).start();
}
