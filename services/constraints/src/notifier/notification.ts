import { createHash } from 'node:crypto';
import type { Constraint, OwnerRef, Severity } from '@reeve/constraints';

interface Occurrence {
  /** Milliseconds since the epoch. */
  at: number;
  constraint: Constraint;
  /** Whose developers are told. Empty for the news of a cluster-wide constraint as a whole. */
  namespace: string;
}

/** A constraint refused a workload or its Pods, or found fault with one that was let through. */
export interface Objection extends Occurrence {
  occasion: 'Blocked' | 'Violated';
  workload: OwnerRef;
  /** What the constraint said. */
  reason: string;
}

export interface Change extends Occurrence {
  occasion: 'Added' | 'Changed' | 'Removed';
}

/** Something to tell. It has not passed the privacy boundary: what is sent is a `Message`. */
export type Notification = Objection | Change;

export const isObjection = (notification: Notification): notification is Objection => 'workload' in notification;

export const digestOf = (...parts: unknown[]): string =>
  createHash('sha256').update(JSON.stringify(parts)).digest('hex').slice(0, 32);

/** The same for notifications that say the same. A refusal's wording is left out: it has a Pod's name or a quota's usage in it. */
export function keyOf(notification: Notification): string {
  const { occasion, constraint, namespace } = notification;
  const about = isObjection(notification)
    ? [notification.workload.kind, notification.workload.name]
    : [constraint.revision];
  return digestOf(occasion, constraint.uid, namespace, ...about);
}

/** What has refused a workload can block now, even a quota that is nearly empty. A removal blocks nobody. */
export function severityOf({ occasion, constraint }: Notification): Severity {
  if (occasion === 'Blocked') return 'Critical';
  return occasion === 'Removed' && constraint.severity === 'Critical' ? 'Warning' : constraint.severity;
}
