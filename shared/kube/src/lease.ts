import type { KubeObject, ObjectRef } from '@reeve/api';
import * as z from 'zod';
import type { KubeClient } from './client.ts';
import { hasStatus } from './errors.ts';

export const LEASE = { apiVersion: 'coordination.k8s.io/v1', kind: 'Lease' };

const specSchema = z.object({
  holderIdentity: z.string().optional(),
  leaseDurationSeconds: z.number().optional(),
  renewTime: z.string().optional(),
});

export function leaseRef(namespace: string, name: string): ObjectRef {
  return { ...LEASE, namespace, name };
}

export function holderOf(lease: KubeObject | undefined): string | undefined {
  return specSchema.safeParse(lease?.spec).data?.holderIdentity || undefined;
}

export function durationMsOf(lease: KubeObject): number {
  return (specSchema.safeParse(lease.spec).data?.leaseDurationSeconds ?? 0) * 1000;
}

/** By its holder's clock. `NaN` for a Lease that was never renewed. */
export function renewedAtOf(lease: KubeObject): number {
  return Date.parse(specSchema.safeParse(lease.spec).data?.renewTime ?? '');
}

export interface LeaseTerms {
  /** Left out, the Lease is free. */
  holder?: string;
  durationMs?: number;
  labels?: Record<string, string>;
  annotations?: Record<string, string>;
}

/** Compare-and-swap: stores `terms` if the Lease is still `expected` (or still absent). `undefined` if it was not. */
export async function swapLease(
  kube: KubeClient,
  ref: ObjectRef,
  expected: KubeObject | undefined,
  { holder, durationMs, labels, annotations }: LeaseTerms,
): Promise<KubeObject | undefined> {
  const { uid, resourceVersion } = expected?.metadata ?? {};
  const lease = {
    ...LEASE,
    metadata: { namespace: ref.namespace, name: ref.name, labels, annotations, uid, resourceVersion },
    spec: {
      holderIdentity: holder,
      leaseDurationSeconds: durationMs && Math.ceil(durationMs / 1000),
      renewTime: new Date().toISOString().replace('Z', '000Z'),
    },
  };
  try {
    return await (expected ? kube.update(lease) : kube.create(lease));
  } catch (error) {
    if (hasStatus(error, 409) || (expected && hasStatus(error, 404))) return undefined;
    throw error;
  }
}
