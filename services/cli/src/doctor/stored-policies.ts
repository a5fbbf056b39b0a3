import type { KubeObject } from '@reeve/api';
import type { KubeClient } from '@reeve/kube';
import { POLICY_KINDS } from '@reeve/policies';

export async function listPolicies(kube: KubeClient): Promise<KubeObject[]> {
  return (await Promise.all(POLICY_KINDS.map(({ apiVersion, kind }) => kube.list({ apiVersion, kind })))).flat();
}
