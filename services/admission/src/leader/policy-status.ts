import { isJsonObject, jsonEquals, type JsonObject } from '@reeve/json';
import { hasStatus, type KubeClient } from '@reeve/kube';
import { conditionsOf, isGenerateRule, policyObjectRef, type StoredPolicy } from '@reeve/policies';

const MAX_MESSAGE_LENGTH = 4_000;

function statusFor(policy: StoredPolicy, obstacle: string | undefined): JsonObject {
  const conditions = conditionsOf(policy) as JsonObject[];
  const before = conditions.find(({ type }) => type === 'Ready');
  const status = obstacle === undefined ? 'True' : 'False';
  const ready = {
    type: 'Ready',
    status,
    reason: obstacle === undefined ? 'Succeeded' : 'Failed',
    message: obstacle?.slice(0, MAX_MESSAGE_LENGTH) ?? 'Ready',
    observedGeneration: policy.generation,
    lastTransitionTime:
      before?.status === status ? before.lastTransitionTime : new Date().toISOString().replace(/\.\d+/, ''),
  };
  const rules = policy.compiled?.rules ?? [];
  const generate = rules.filter(isGenerateRule).length;
  return {
    conditions: [ready, ...conditions.filter((condition) => condition !== before)],
    rulecount: { generate, mutate: rules.length - generate, validate: 0, verifyimages: 0 },
    autogen: {},
    validatingadmissionpolicy: { generated: false, message: '' },
  };
}

/** Makes the policy Ready, or with an `obstacle`, says why it is not. Writes nothing when it already says so. */
export async function writeReadiness(
  kube: KubeClient,
  policy: StoredPolicy,
  obstacle: string | undefined,
): Promise<void> {
  const status = statusFor(policy, obstacle);
  const stored = isJsonObject(policy.status) ? policy.status : {};
  if (jsonEquals(status.conditions, stored.conditions) && jsonEquals(status.rulecount, stored.rulecount)) return;
  try {
    await kube.mergePatch(
      policyObjectRef(policy.ref),
      { metadata: { resourceVersion: policy.resourceVersion }, status },
      'status',
    );
  } catch (error) {
    // The policy has changed or gone, and its watch brings another round.
    if (!hasStatus(error, 404, 409)) throw error;
  }
}
