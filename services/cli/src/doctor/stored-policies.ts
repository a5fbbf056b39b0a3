import type { KindRef, KubeObject } from '@reeve/api';
import { KindNotServedError, type KubeClient } from '@reeve/kube';
import { POLICY_KINDS } from '@reeve/policies';

/** A kind without a CRD has no objects. */
export function listIfServed(kube: KubeClient, { apiVersion, kind }: KindRef): Promise<KubeObject[]> {
  return kube.list({ apiVersion, kind }).catch((error: unknown) => {
    if (error instanceof KindNotServedError) return [];
    throw error;
  });
}

export async function listPolicies(kube: KubeClient): Promise<KubeObject[]> {
  return (await Promise.all(POLICY_KINDS.map((kind) => listIfServed(kube, kind)))).flat();
}
