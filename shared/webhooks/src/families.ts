import { createHash } from 'node:crypto';
import type { CompiledPolicy, PolicyKind } from '@reeve/engine';
import { canonicalJson, isJsonObject, type Json, type JsonObject } from '@reeve/json';
import { isClassic, type Stage } from '@reeve/policies';

/** The webhooks that serve some kinds of policy. Their names and paths are Kyverno's. */
export interface Family {
  /** How their paths begin. */
  prefix: string;
  /** How their names begin. The install's name and `.svc` follow. */
  stem: string;
  kinds: readonly PolicyKind[];
  stages: readonly Stage[];
}

export const CLASSIC_KINDS: readonly PolicyKind[] = ['ClusterPolicy', 'Policy'];

function inBothScopes(
  kind: 'ValidatingPolicy' | 'MutatingPolicy' | 'GeneratingPolicy' | 'ImageValidatingPolicy',
  family: Omit<Family, 'kinds'>,
): Family[] {
  return [
    { ...family, kinds: [kind] },
    { ...family, kinds: [`Namespaced${kind}`], prefix: `n${family.prefix}`, stem: `n${family.stem}` },
  ];
}

export const FAMILIES: readonly Family[] = [
  { prefix: 'validate', stem: 'validate', kinds: CLASSIC_KINDS, stages: ['validate', 'background'] },
  { prefix: 'mutate', stem: 'mutate', kinds: CLASSIC_KINDS, stages: ['mutate'] },
  ...inBothScopes('ValidatingPolicy', { prefix: 'vpol', stem: 'vpol.validate', stages: ['validate'] }),
  ...inBothScopes('GeneratingPolicy', { prefix: 'gpol', stem: 'gpol.validate', stages: ['background'] }),
  ...inBothScopes('MutatingPolicy', { prefix: 'mpol', stem: 'mpol.validate', stages: ['mutate'] }),
  ...inBothScopes('ImageValidatingPolicy', { prefix: 'ivpol/mutate', stem: 'ivpol.mutate', stages: ['mutate'] }),
  ...inBothScopes('ImageValidatingPolicy', { prefix: 'ivpol/validate', stem: 'ivpol.validate', stages: ['validate'] }),
  // Work is published from a validating webhook, where the object has its UID and its final form.
  ...inBothScopes('MutatingPolicy', { prefix: 'mpol-existing', stem: 'mpol.existing', stages: ['background'] }),
];

export const isMutating = ({ stages }: Family): boolean => stages.includes('mutate');

/** Where a policy stands among its family's webhooks. The leader and every replica work it out alike. */
export interface Placement {
  failurePolicy: CompiledPolicy['failurePolicy'];
  /** Whether it has a webhook to itself, because it asks for what a shared one cannot give. */
  alone: boolean;
  /** The same for CEL policies that can share a webhook: one has a single pair of selectors. */
  audience: string;
}

const fieldsOf = (value: Json | undefined): JsonObject => (isJsonObject(value) ? value : {});
const isFilled = (list: Json | undefined): boolean => Array.isArray(list) && list.length > 0;

export function placementOf(policy: CompiledPolicy, spec: JsonObject, forceIgnore: boolean): Placement {
  const failurePolicy = forceIgnore ? 'Ignore' : policy.failurePolicy;
  const webhook = fieldsOf(spec.webhookConfiguration);
  if (isClassic(policy.ref)) return { failurePolicy, alone: isFilled(webhook.matchConditions), audience: '' };
  const { namespaceSelector = {}, objectSelector = {}, matchPolicy } = fieldsOf(spec.matchConstraints);
  const selection = canonicalJson([policy.ref.namespace ?? namespaceSelector, objectSelector]);
  return {
    failurePolicy,
    alone: isFilled(spec.matchConditions) || matchPolicy === 'Exact' || webhook.timeoutSeconds !== undefined,
    audience: createHash('sha256').update(selection).digest('hex').slice(0, 16),
  };
}
