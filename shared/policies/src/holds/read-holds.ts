import type { KubeObject } from '@reeve/api';
import type { KyvernoController } from '@reeve/install';
import { durationMsOf, renewedAtOf, type KubeClient } from '@reeve/kube';
import { pause } from '@reeve/runtime';
import { kyvernoHold, type Hold } from './hold.ts';
import { heldForMs, kyvernoLeaseQuery } from './kyverno-lease.ts';

/** Kyverno renews six times in a Lease's duration. */
const RENEWAL_SHARE = 2 / 5;
const LONGEST_WAIT_MS = 15_000;

/**
 * For a command, which has no watch. This machine's clock may be wrong, so a Lease that looks lapsed by it is read
 * again after two of Kyverno's renewals.
 */
export async function readKyvernoHolds(
  kube: KubeClient,
  controller: KyvernoController,
  signal: AbortSignal,
): Promise<Hold[]> {
  const list = (): Promise<KubeObject[]> => kube.list(kyvernoLeaseQuery(controller));
  const looksHeld = (lease: KubeObject): boolean =>
    Math.abs(Date.now() - renewedAtOf(lease)) < heldForMs(lease, true, 0);
  let leases = await list();
  const doubted = leases.filter((lease) => !looksHeld(lease));
  if (doubted.length > 0) {
    await pause(Math.min(Math.max(...doubted.map(durationMsOf)) * RENEWAL_SHARE, LONGEST_WAIT_MS), signal);
    leases = await list();
  }
  const lapsed = new Set(doubted.map(({ metadata }) => metadata.resourceVersion));
  return leases
    .filter(({ metadata }) => !lapsed.has(metadata.resourceVersion))
    .map((lease) => kyvernoHold(controller, lease));
}
