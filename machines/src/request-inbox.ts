import { LANES, type Delivery, type Lane } from '@reeve/requests';

/** The deliveries that one UpdateRequest actor holds and has not yet run, by what each waits for. */
export interface Inbox {
  /** For the admitted operation to show in the cluster. */
  unconfirmed: readonly Delivery[];
  /** For this worker to see the policy's version. */
  early: readonly Delivery[];
  /** For a slot. */
  ready: readonly Delivery[];
}

export const EMPTY_INBOX: Inbox = { unconfirmed: [], early: [], ready: [] };

export function everyDelivery({ unconfirmed, early, ready }: Inbox): Delivery[] {
  return [...unconfirmed, ...early, ...ready];
}

export function withDelivery(inbox: Inbox, delivery: Delivery, policyIsBehind: (delivery: Delivery) => boolean): Inbox {
  const stage = delivery.request.confirm ? 'unconfirmed' : policyIsBehind(delivery) ? 'early' : 'ready';
  return { ...inbox, [stage]: [...inbox[stage], delivery] };
}

export function without(inbox: Inbox, gone: readonly Delivery[]): Inbox {
  const rest = (deliveries: readonly Delivery[]): Delivery[] => deliveries.filter((each) => !gone.includes(each));
  return { unconfirmed: rest(inbox.unconfirmed), early: rest(inbox.early), ready: rest(inbox.ready) };
}

export function mostUrgentLane(deliveries: readonly Delivery[]): Lane {
  return LANES.find((lane) => deliveries.some((delivery) => delivery.lane === lane)) ?? 'bulk';
}

/** What the next run covers: one event, or every state request. */
export function nextBatch({ ready }: Inbox): Delivery[] {
  const lane = mostUrgentLane(ready);
  const first = ready.find((delivery) => delivery.lane === lane);
  return first?.request.event ? [first] : ready.filter(({ request }) => !request.event);
}
