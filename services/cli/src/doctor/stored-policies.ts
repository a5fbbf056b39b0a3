import type { KindRef, KubeObject } from '@reeve/api';
import { KindNotServedError, type KubeClient } from '@reeve/kube';
import { POLICY_KINDS } from '@reeve/policies';

export async function listPolicies(kube: KubeClient): Promise<KubeObject[]> {
  const list = ({ apiVersion, kind }: KindRef): Promise<KubeObject[]> =>
    kube.list({ apiVersion, kind }).catch((error: unknown) => {
      if (error instanceof KindNotServedError) return [];
      throw error;
    });
  return (await Promise.all(POLICY_KINDS.map(list))).flat();
}
