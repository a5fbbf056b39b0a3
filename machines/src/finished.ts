import type { AnyActorRef, Snapshot } from 'xstate';

/** Resolves when the actor has reached a final state or was stopped, and rejects if it failed. */
export function finished(actor: AnyActorRef): Promise<void> {
  const { status } = actor.getSnapshot() as Snapshot<unknown>;
  if (status === 'done' || status === 'stopped') return Promise.resolve();
  return new Promise((complete, error) => actor.subscribe({ complete, error }));
}
