import { backoffMs, MAX_RETRIES } from '@reeve/requests';
import { assign, createActor, fromPromise, setup, type ActorRefFrom } from 'xstate';
import { systemClock, type Clock } from './clock.ts';
import { errorOf, unprovided } from './effect.ts';

interface PassContext {
  key: string;
  failures: number;
  /** The key was queued again during the pass, which may have read the policy before that. */
  again: boolean;
}

/** One key in the reconciler's policy queue. However often it is queued, it waits once and runs once more. */
export const policyPassMachine = setup({
  types: {
    context: {} as PassContext,
    events: {} as { type: 'QUEUED' | 'SLOT_GRANTED' },
    input: {} as { key: string },
  },
  actors: { pass: fromPromise<unknown, string>(unprovided) },
  actions: {
    requestSlot: (): void => unprovided(),
    releaseSlot: (): void => unprovided(),
    countFailure: assign({ failures: ({ context }) => context.failures + 1 }),
    report: (_, _error: unknown): void => unprovided(),
  },
  guards: {
    wasQueuedAgain: ({ context }) => context.again,
    isOutOfRetries: ({ context }) => context.failures > MAX_RETRIES,
  },
  delays: { backoff: ({ context }) => backoffMs(context.failures) },
}).createMachine({
  id: 'PolicyPass',
  context: ({ input }) => ({ ...input, failures: 0, again: false }),
  initial: 'Queued',
  states: {
    Queued: { entry: 'requestSlot', on: { SLOT_GRANTED: 'Publishing' } },
    Publishing: {
      description: "Lists the policy's triggers, and publishes a request for each that needs one",
      entry: assign({ again: false }),
      exit: 'releaseSlot',
      on: { QUEUED: { actions: assign({ again: true }) } },
      invoke: {
        src: 'pass',
        input: ({ context }) => context.key,
        onDone: [{ guard: 'wasQueuedAgain', target: 'Queued', actions: assign({ failures: 0 }) }, { target: 'Done' }],
        onError: {
          target: 'BackingOff',
          actions: ['countFailure', { type: 'report', params: errorOf }],
        },
      },
    },
    BackingOff: {
      always: [
        { guard: 'wasQueuedAgain', target: 'Queued' },
        { guard: 'isOutOfRetries', target: 'Dropped' },
      ],
      on: { QUEUED: 'Queued' },
      after: { backoff: 'Queued' },
    },
    Dropped: { description: 'The next tick queues the key again', type: 'final' },
    Done: { type: 'final' },
  },
});

export interface PassEffects {
  pass(key: string, signal: AbortSignal): Promise<void>;
  requestSlot(key: string, grant: () => void): void;
  releaseSlot(key: string): void;
  onError(key: string, error: unknown, failures: number): void;
}

export type PolicyPassActor = ActorRefFrom<typeof policyPassMachine>;

/** The function that it returns creates one key's actor, not yet started. */
export function policyPassActors(effects: PassEffects, clock: Clock = systemClock): (key: string) => PolicyPassActor {
  const machine = policyPassMachine.provide({
    actors: { pass: fromPromise<unknown, string>(({ input, signal }) => effects.pass(input, signal)) },
    actions: {
      requestSlot: ({ context, self }) => effects.requestSlot(context.key, () => self.send({ type: 'SLOT_GRANTED' })),
      releaseSlot: ({ context }) => effects.releaseSlot(context.key),
      report: ({ context }, error) => effects.onError(context.key, error, context.failures),
    },
  });
  return (key) => createActor(machine, { input: { key }, clock });
}
