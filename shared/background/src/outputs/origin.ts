import { createHash } from 'node:crypto';
import { isLabelValue, objectKey, refOf, splitApiVersion, type KubeObject, type LabelSelector } from '@reeve/api';
import { isClassic } from '@reeve/policies';
import { FORMAT, objectRefSchema, policyRefSchema, policyToken } from '@reeve/requests';
import * as z from 'zod';

export const ORIGIN_ANNOTATION = 'reeve.io/origin';
const POLICY_LABEL = 'generate.kyverno.io/policy-name';
/** Selects the outputs of every policy. */
export const ANY_OUTPUT: LabelSelector = { matchExpressions: [{ key: POLICY_LABEL, operator: 'Exists' }] };
const PREFIX = 'generate.kyverno.io/';
export const TRIGGER_UID_LABEL = `${PREFIX}trigger-uid`;
export const MANAGED_BY = 'app.kubernetes.io/managed-by';

const claimSchema = z.object({
  policy: policyRefSchema,
  rule: z.string(),
  trigger: objectRefSchema.extend({ uid: z.string().optional() }),
  /** What becomes of the output when the rule or the policy goes. */
  fate: z.enum(['delete', 'keep']),
  /** The UID of the policy's CRD. A policy that went with its CRD takes no output with it. */
  definition: z.string(),
  /** The rule's `destination` when it made the claim. */
  destination: z.string().optional(),
  /** The policies that generated the trigger, and its trigger in turn. */
  ancestors: z.array(z.string()).optional(),
});
/** One rule, on one trigger, wants the output. */
export type Claim = z.infer<typeof claimSchema>;

const originSchema = z.object({
  format: z.literal(FORMAT),
  /** The output's own key. A copy that someone makes of an output carries the annotation too, and is not Reeve's. */
  object: z.string(),
  /** False for an object that was there before, which is released instead of deleted. */
  created: z.boolean(),
  /** The first decides the content. The others take over, in turn, when it no longer wants the output. */
  claims: z.tuple([claimSchema], claimSchema),
  /** The keys that the rule set, which go when it stops setting them. Others' keys are left alone. */
  labels: z.array(z.string()).optional(),
  annotations: z.array(z.string()).optional(),
});
export type Origin = z.infer<typeof originSchema>;

export function originOf(object: KubeObject): Origin | undefined {
  const text = object.metadata.annotations?.[ORIGIN_ANNOTATION];
  if (text === undefined) return undefined;
  try {
    const origin = originSchema.parse(JSON.parse(text));
    return origin.object === objectKey(refOf(object)) ? origin : undefined;
  } catch {
    return undefined;
  }
}

/** The policies without which the object would not exist. `undefined` for one that Reeve did not create. */
export function ancestorsOf(object: KubeObject): string[] | undefined {
  const origin = originOf(object);
  if (!origin?.created) return undefined;
  return [
    ...new Set(origin.claims.flatMap(({ policy, ancestors = [] }) => [policyToken(policy), ...ancestors])),
  ].sort();
}

/** Rule and policy names may be longer, or hold other characters, than a label can. */
function labelValue(text: string): string {
  return isLabelValue(text) ? text : createHash('sha256').update(text).digest('hex').slice(0, 32);
}

function identityLabels(
  role: 'trigger' | 'source',
  of: { apiVersion: string; kind: string; namespace?: string; uid?: string },
): [string, string][] {
  const { group, version } = splitApiVersion(of.apiVersion);
  const values = { group, version, kind: of.kind, namespace: of.namespace ?? '', uid: of.uid ?? '' };
  return Object.entries(values).map(([name, value]) => [`${PREFIX}${role}-${name}`, labelValue(value)]);
}

function ruleLabels({ policy, rule }: Pick<Claim, 'policy' | 'rule'>): [string, string][] {
  const named: [string, string] = [POLICY_LABEL, labelValue(policy.name)];
  if (!isClassic(policy)) return [named];
  return [named, [`${PREFIX}policy-namespace`, policy.namespace ?? ''], [`${PREFIX}rule-name`, labelValue(rule)]];
}

/** The labels that Kyverno puts on an output, which people select by. */
export function kyvernoLabels(claim: Claim, source?: KubeObject): Record<string, string> {
  return Object.fromEntries([
    [MANAGED_BY, 'kyverno'],
    ...ruleLabels(claim),
    ...identityLabels('trigger', claim.trigger),
    ...(isClassic(claim.policy) ? [] : [[`${PREFIX}trigger-name`, labelValue(claim.trigger.name)] as const]),
    ...(source ? identityLabels('source', { ...refOf(source), uid: source.metadata.uid }) : []),
  ]);
}

export function isKyvernoLabel([key, value]: [string, string]): boolean {
  return key.startsWith(PREFIX) || (key === MANAGED_BY && value === 'kyverno');
}

/** Selects the outputs of every policy with this name. */
export function labelledForPolicy({ name }: Claim['policy']): LabelSelector {
  return { matchLabels: { [POLICY_LABEL]: labelValue(name) } };
}

/** Whether Kyverno, or Reeve, labelled the object as an output of this rule. */
export function isLabelledFor(object: KubeObject, claim: Pick<Claim, 'policy' | 'rule'>): boolean {
  // A classic policy of the same name also gives its rule's, and a GeneratingPolicy has none.
  const expected = Object.entries({ [`${PREFIX}rule-name`]: '', ...Object.fromEntries(ruleLabels(claim)) });
  return expected.every(([key, value]) => (object.metadata.labels?.[key] ?? '') === value);
}
