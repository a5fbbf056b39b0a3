import type { InspectionEvent, RequestContext } from '@reeve/machines';
import { createInspector, type StatelyInspectionEvent } from '@statelyai/inspect';

/**
 * Turns what UpdateRequest actors do into the Stately inspector's events. Contexts, events and the effects' actors all
 * hold request bodies, so nothing of them is passed on but what is picked here: names, states and counts.
 */
export function statelyObserver(send: (event: StatelyInspectionEvent) => void): (event: InspectionEvent) => void {
  const inspector = createInspector({ send });
  return (seen) => {
    const actor = seen.actorRef as Exclude<Parameters<typeof inspector.actor>[0], string>;
    if (actor.sessionId !== seen.rootId) return;
    if (seen.type === '@xstate.actor') inspector.actor(actor);
    if (seen.type === '@xstate.event') inspector.event(actor, { type: seen.event.type });
    if (seen.type !== '@xstate.snapshot') return;
    const { status, value, context } = seen.snapshot as typeof seen.snapshot & {
      value?: unknown;
      context?: RequestContext;
    };
    const told = { request: context?.key, cause: context?.request.cause, attempts: context?.failure?.attempts ?? 0 };
    inspector.snapshot(actor, { status, value, context: told }, { event: { type: seen.event.type } });
  };
}
