import { refOf, type KubeObject, type UpdateRequestSpec, type UpdateRequestStatus } from '@reeve/api';
import { jsonEquals } from '@reeve/json';
import { hasStatus, type KubeClient } from '@reeve/kube';
import { isClassic, isGenerateRule, type PolicyCache } from '@reeve/policies';
import { policyToken, requestId, requestKey, type FailingRequest } from '@reeve/requests';

const KIND = { apiVersion: 'kyverno.io/v2', kind: 'UpdateRequest' };
/** Marks the objects that Reeve wrote. It leaves any other alone. */
const LABELS = { 'reeve.io/parked': 'true' };

export interface Showcase {
  kube: KubeClient;
  namespace: string;
  policies: Pick<PolicyCache, 'get'>;
}

function specOf({ policy, trigger }: FailingRequest, { policies }: Showcase): UpdateRequestSpec {
  const classicType = policies.get(policyToken(policy))?.compiled?.rules.some(isGenerateRule) ? 'generate' : 'mutate';
  const celType = policy.kind.endsWith('GeneratingPolicy') ? 'cel-generate' : 'cel-mutate';
  return {
    requestType: isClassic(policy) ? classicType : celType,
    policy: policy.namespace ? `${policy.namespace}/${policy.name}` : policy.name,
    rule: '',
    resource: trigger,
    deleteDownstream: false,
    context: {},
  };
}

async function show(
  name: string,
  request: FailingRequest,
  stored: KubeObject | undefined,
  showcase: Showcase,
): Promise<void> {
  const { kube, namespace } = showcase;
  const status: UpdateRequestStatus = { state: 'Failed', message: request.error, retryCount: request.attempts - 1 };
  if (jsonEquals(stored?.status, status)) return;
  try {
    const metadata = { namespace, name, labels: LABELS };
    const object = stored ?? (await kube.create({ ...KIND, metadata, spec: specOf(request, showcase) }));
    await kube.update({ ...object, status }, { ref: refOf(object), subresource: 'status' });
  } catch (error) {
    if (!hasStatus(error, 409)) throw error;
  }
}

/** Makes Reeve's UpdateRequest objects those of `parked`: one for each policy and trigger, named by its id. */
export async function showParked(parked: readonly FailingRequest[], showcase: Showcase): Promise<void> {
  const { kube, namespace } = showcase;
  const wanted = new Map(parked.map((request) => [`ur-${requestId(requestKey(request))}`, request]));
  const listed = await kube.list({ ...KIND, namespace, selector: { matchLabels: LABELS } });
  const stored = new Map(listed.map((object) => [object.metadata.name ?? '', object]));
  for (const [name, object] of stored) if (!wanted.has(name)) await kube.delete(object);
  for (const [name, request] of wanted) await show(name, request, stored.get(name), showcase);
}
