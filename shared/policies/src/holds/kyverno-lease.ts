import type { KubeObject } from '@reeve/api';
import { KYVERNO_LEASES, type KyvernoController } from '@reeve/install';
import { durationMsOf, holderOf, LEASE, renewedAtOf, type Query } from '@reeve/kube';

/** Clocks are taken to differ by less than this. */
const MAX_SKEW_MS = 10 * 60_000;

/** The controller's Lease, in whichever namespaces Kyverno is installed. */
export function kyvernoLeaseQuery(controller: KyvernoController): Query {
  return { ...LEASE, name: KYVERNO_LEASES[controller] };
}

/**
 * How long a Lease that was just seen counts as held if nobody renews it. Kyverno does not release it when it stops,
 * so only a missing renewal tells. Twice the duration leaves time for its next replica to take over.
 */
export function heldForMs(lease: KubeObject, wasRenewed: boolean, now: number): number {
  if (holderOf(lease) === undefined) return 0;
  const isRecent = wasRenewed || now - renewedAtOf(lease) < MAX_SKEW_MS;
  return isRecent ? Math.min(2 * durationMsOf(lease), MAX_SKEW_MS) : 0;
}
