import { describeObject } from '@reeve/api';
import type { PolicyRef } from '@reeve/engine';
import { hasStatus, KindNotServedError, type KubeClient } from '@reeve/kube';
import { policyObjectRef } from '@reeve/policies';
import { PREFIXED_KINDS } from '@reeve/requests';
import { policyName } from './selection.ts';

type Lister = Pick<KubeClient, 'list'>;

/** A kind that is not installed, or that the user may not list, has none. */
async function policiesNamed({ kind, name }: PolicyRef, kube: Lister): Promise<PolicyRef[]> {
  const { apiVersion } = policyObjectRef({ kind, name });
  // Kubernetes' own policies are not Reeve's to pause or to plan.
  if (!apiVersion.includes('kyverno.io/')) return [];
  try {
    const found = await kube.list({ apiVersion, kind, name, metadataOnly: true });
    return found.map(({ metadata: { namespace } }) => ({ kind, namespace, name }));
  } catch (error) {
    if (error instanceof KindNotServedError || hasStatus(error, 403, 404)) return [];
    throw error;
  }
}

/**
 * For a policy that does not exist: how to name each that has its name in another kind or namespace. A bare name means
 * a ClusterPolicy, which is easily forgotten.
 */
export async function describeNamesakes({ name }: PolicyRef, kube: Lister): Promise<string[]> {
  const found = await Promise.all(PREFIXED_KINDS.map((kind) => policiesNamed({ kind, name }, kube)));
  return found.flat().map((each) => `${policyName(each)} for ${describeObject(each)}`);
}
