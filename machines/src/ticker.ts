import { assign, createActor, setup, type ActorRefFrom } from 'xstate';
import { systemClock, type Clock } from './clock.ts';
import { unprovided } from './effect.ts';

/** Ticks once when the caches are synced, to catch up with what happened without it, and then once a period. */
export const tickerMachine = setup({
  types: {
    context: {} as { periodMs: number; ticks: number },
    events: {} as { type: 'CACHES_SYNCED' | 'STOPPING' },
    input: {} as { periodMs: number },
  },
  actions: { tick: (): void => unprovided() },
  delays: { period: ({ context }) => context.periodMs },
}).createMachine({
  id: 'Ticker',
  context: ({ input }) => ({ ...input, ticks: 0 }),
  on: { STOPPING: '.Stopped' },
  initial: 'AwaitingCaches',
  states: {
    AwaitingCaches: { on: { CACHES_SYNCED: 'Ticking' } },
    Ticking: {
      entry: [assign({ ticks: ({ context }) => context.ticks + 1 }), 'tick'],
      after: { period: { target: 'Ticking', reenter: true } },
    },
    Stopped: { type: 'final' },
  },
});

/** `tick` is given the tick's number, from 1. */
export function startTicker(
  periodMs: number,
  tick: (count: number) => void,
  clock: Clock = systemClock,
): ActorRefFrom<typeof tickerMachine> {
  const machine = tickerMachine.provide({ actions: { tick: ({ context }) => tick(context.ticks) } });
  return createActor(machine, { input: { periodMs }, clock }).start();
}
