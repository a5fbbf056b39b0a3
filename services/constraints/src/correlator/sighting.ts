import { CONSTRAINT_REPORT, isPossibleRef, type KubeObject } from '@reeve/api';
import {
  attribute,
  attributeDenial,
  readRefusal,
  type Cause,
  type ConstraintIndex,
  type OwnerRef,
} from '@reeve/constraints';
import type { Denial } from '@reeve/denials';
import type { Query } from '@reeve/kube';
import * as z from 'zod';
import { CHANGE_REASON, OBJECTION_REASON } from '../notifier/event-channel.ts';
import type { Objection } from '../notifier/notification.ts';

/** A constraint's objection to an object whose owners are not yet known. */
export interface Sighting extends Cause, Pick<Objection, 'occasion' | 'at' | 'namespace'> {
  object: OwnerRef;
  /** False for an object that was refused as it was created, and so has no owners to look up. */
  isStored: boolean;
}

type Index = Pick<ConstraintIndex, 'inNamespace'>;

/** Reeve's own, which quote refusals. */
const OWN_REASONS = [OBJECTION_REASON, CHANGE_REASON, 'PolicyViolation', 'PolicyError'];

export const WARNINGS: Query = {
  apiVersion: 'v1',
  kind: 'Event',
  fields: ['type=Warning', ...OWN_REASONS.map((reason) => `reason!=${reason}`)].join(),
};

const time = z.string().nullish();
const objectName = z.string().regex(/^(?!\.\.?$)[^/%]{1,253}$/);
const eventSchema = z.object({
  message: z.string(),
  involvedObject: z.object({
    apiVersion: z.string().default('v1'),
    kind: z.string().min(1),
    namespace: z.string(),
    name: objectName,
    uid: z.string().optional(),
  }),
  series: z.object({ lastObservedTime: time }).nullish(),
  lastTimestamp: time,
  eventTime: time,
});

/** For an Event that `WARNINGS` selects. Whoever may write Events in a namespace is believed about that namespace alone. */
export function sightingsInEvent(event: KubeObject, index: Index): Sighting[] {
  const { namespace, creationTimestamp } = event.metadata;
  const { data } = eventSchema.safeParse(event);
  if (!data || data.involvedObject.namespace !== namespace || !isPossibleRef(data.involvedObject)) return [];
  const refusals = readRefusal(data.message);
  if (refusals.length === 0) return [];
  const stated = Date.parse(
    data.series?.lastObservedTime ?? data.lastTimestamp ?? data.eventTime ?? creationTimestamp ?? '',
  );
  const at = stated < Date.now() ? stated : Date.now();
  const common = { occasion: 'Blocked', at, namespace, object: data.involvedObject, isStored: true } as const;
  return attribute(refusals, index.inNamespace(namespace)).map((cause) => ({ ...cause, ...common }));
}

export function sightingsInDenial(denial: Denial, index: Index): Sighting[] {
  const { at, operation, subject, owner } = denial;
  const { apiVersion, kind, namespace, generateName } = subject;
  // A notification about one of the service's own writes could cause another.
  if (!namespace || kind === 'Event' || kind === CONSTRAINT_REPORT.kind) return [];
  // Each attempt gets another name.
  const name = generateName?.replace(/-$/, '') || subject.name;
  const object = { ...(owner ?? { apiVersion, kind, name }), namespace };
  if (!objectName.safeParse(object.name).success) return [];
  const common = {
    occasion: 'Blocked',
    at,
    namespace,
    object,
    isStored: owner !== undefined || operation !== 'CREATE',
  } as const;
  return attributeDenial(denial, index.inNamespace(namespace)).map((cause) => ({ ...cause, ...common }));
}
