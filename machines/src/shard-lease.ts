import { assign, createActor, fromPromise, setup, type ActorRefFrom } from 'xstate';
import { systemClock, type Clock } from './clock.ts';
import { errorOf, outputOf, unprovided } from './effect.ts';

export type ShardEvent = { type: 'ASSIGNED' | 'UNASSIGNED' | 'LEASE_CHANGED' | 'MEMBERSHIP_LOST' };

const RETRY_MS = 1_000;

const report = { type: 'report', params: errorOf } as const;

/** One worker's hold on one shard. The shard's Lease names its holder, and needs no renewal. */
export const shardLeaseMachine = setup({
  types: { context: {} as { assigned: boolean }, events: {} as ShardEvent },
  actors: {
    claim: fromPromise<boolean>(unprovided),
    drain: fromPromise<unknown>(unprovided),
    release: fromPromise<unknown>(unprovided),
  },
  actions: {
    open: (): void => unprovided(),
    abandon: (): void => unprovided(),
    report: (_, _error: unknown): void => unprovided(),
  },
  guards: {
    isClaimed: (_, claimed: boolean) => claimed,
    isAssigned: ({ context }) => context.assigned,
    isUnassigned: ({ context }) => !context.assigned,
  },
}).createMachine({
  id: 'ShardLease',
  context: { assigned: false },
  on: {
    ASSIGNED: { actions: assign({ assigned: true }) },
    UNASSIGNED: { actions: assign({ assigned: false }) },
    MEMBERSHIP_LOST: '.Dropped',
  },
  initial: 'Idle',
  states: {
    Idle: { always: { guard: 'isAssigned', target: 'Claiming' } },
    Claiming: {
      description: 'Compare-and-swap, once the holder has released the shard or expired',
      invoke: {
        src: 'claim',
        onDone: [{ guard: { type: 'isClaimed', params: outputOf }, target: 'Held' }, { target: 'Waiting' }],
        onError: { target: 'Waiting', actions: report },
      },
    },
    Waiting: {
      // A claim whose answer was lost may have been stored.
      always: { guard: 'isUnassigned', target: 'Releasing' },
      on: { LEASE_CHANGED: 'Claiming' },
      after: { [RETRY_MS]: 'Claiming' },
    },
    Held: { entry: 'open', always: { guard: 'isUnassigned', target: 'Draining' } },
    Draining: {
      description: 'Runs in progress finish; everything else goes back to the stream',
      invoke: { src: 'drain', onDone: 'Releasing' },
    },
    Releasing: {
      initial: 'writing',
      states: {
        writing: {
          invoke: { src: 'release', onDone: '#ShardLease.Idle', onError: { target: 'waiting', actions: report } },
        },
        waiting: { after: { [RETRY_MS]: 'writing' } },
      },
    },
    Dropped: {
      description: "The worker's own Lease is gone, so its runs are aborted",
      type: 'final',
      entry: 'abandon',
    },
  },
});

export interface ShardEffects {
  /** False while a live worker holds the shard. */
  claim(signal: AbortSignal): Promise<boolean>;
  /** Frees the shard's Lease if it names this worker. */
  release(signal: AbortSignal): Promise<void>;
  open(): void;
  drain(): Promise<void>;
  abandon(): void;
  onError(error: unknown): void;
}

export type ShardLeaseActor = ActorRefFrom<typeof shardLeaseMachine>;

export function startShardLease(effects: ShardEffects, clock: Clock = systemClock): ShardLeaseActor {
  const machine = shardLeaseMachine.provide({
    actors: {
      claim: fromPromise(({ signal }) => effects.claim(signal)),
      drain: fromPromise<unknown>(() => effects.drain()),
      release: fromPromise<unknown>(({ signal }) => effects.release(signal)),
    },
    actions: {
      open: () => effects.open(),
      abandon: () => effects.abandon(),
      report: (_, error) => effects.onError(error),
    },
  });
  return createActor(machine, { clock }).start();
}
