import { policySchema } from '@reeve/api';
import type { CompiledPolicy, Rule } from '@reeve/engine';
import type { JsonObject } from '@reeve/json';
import type { Discovery } from '@reeve/kube';
import { isGenerateRule, isSynchronised } from '@reeve/policies';
import { onlyForCreation, onlyNamespace, type Demand } from './demand.ts';
import { interestsIn, interestsOf } from './webhook-rules.ts';

export interface ClassicOptions {
  discovery: Pick<Discovery, 'select'>;
  /** Whether the webhooks must also see writes to what the policy generates. */
  guardsOutputs: boolean;
}

/** `rules` are those of the policy's that one family serves. */
export async function classicDemand(
  { ref }: CompiledPolicy,
  spec: JsonObject,
  rules: readonly Rule[],
  { discovery, guardsOutputs }: ClassicOptions,
): Promise<Pick<Demand, 'interests' | 'rules' | 'conditions' | 'namespaceSelector'>> {
  const confined = Boolean(ref.namespace);
  const outputs = guardsOutputs ? rules.filter(isGenerateRule).flatMap(({ action }) => action.outputKinds) : [];
  const interests = await Promise.all([
    ...rules.map((rule) => interestsOf(rule, confined, discovery)),
    interestsIn(outputs, { operations: ['CREATE', 'UPDATE', 'DELETE'], confined }, discovery),
  ]);
  const conditions =
    policySchema.shape.spec.shape.webhookConfiguration.parse(spec.webhookConfiguration)?.matchConditions ?? [];
  return {
    interests: interests.flat(),
    rules: [],
    conditions: rules.some(isSynchronised) ? conditions.map(onlyForCreation) : conditions,
    // The API server refuses a request on which a condition fails, so a tenant's must not meet another's requests.
    namespaceSelector: ref.namespace && conditions.length > 0 ? onlyNamespace(ref.namespace) : undefined,
  };
}
