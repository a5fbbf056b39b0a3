import { createHash } from 'node:crypto';
import { refOf, type KubeObject, type ObjectRef } from '@reeve/api';
import { contentOf, originOf, type Claim } from '@reeve/background';

/** What the reconciler keeps of an output. */
export interface OutputView {
  ref: ObjectRef;
  claims: readonly Claim[];
  /** The resourceVersion at which something other than its status last changed. */
  changedAt: string;
  fingerprint: string;
  /** When it was first seen, on the monotonic clock. */
  seenAt: number;
}

export function viewOutput(object: KubeObject, previous: OutputView | undefined): OutputView {
  const { uid, labels, annotations, ownerReferences, finalizers, resourceVersion = '' } = object.metadata;
  const governed = JSON.stringify([uid, labels, annotations, ownerReferences, finalizers, contentOf(object)]);
  const fingerprint = createHash('sha256').update(governed).digest('base64').slice(0, 16);
  if (previous?.fingerprint === fingerprint) return previous;
  const seenAt = previous?.seenAt ?? performance.now();
  return {
    ref: refOf(object),
    claims: originOf(object)?.claims ?? [],
    changedAt: resourceVersion,
    fingerprint,
    seenAt,
  };
}

/** Of a trigger, only its UID is kept; and that is empty once the trigger is being deleted. */
export function viewTrigger({ metadata }: KubeObject): string {
  return metadata.deletionTimestamp ? '' : (metadata.uid ?? '');
}

/** What the reconciler keeps of an object of a kind that rules read. */
export interface ReadView {
  resourceVersion: string;
  labels: Record<string, string> | undefined;
}

export function viewRead(
  { metadata: { resourceVersion = '', labels } }: KubeObject,
  previous: ReadView | undefined,
): ReadView {
  return previous?.resourceVersion === resourceVersion ? previous : { resourceVersion, labels };
}
