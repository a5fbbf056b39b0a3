import { reportResultSchema, RESULT_STATUSES, SEVERITIES } from '@reeve/api';
import type { CompiledPolicy, PolicyKind, Rule, RuleResult } from '@reeve/engine';
import * as z from 'zod';

type Status = RuleResult['status'];

/** One entry of a report's `results`, without its time and the resources that it is about. */
export const findingSchema = reportResultSchema
  .omit({ timestamp: true, resources: true, resourceSelector: true })
  .extend({ source: z.string(), result: z.enum(RESULT_STATUSES), scored: z.boolean().default(false) });

export type Finding = z.infer<typeof findingSchema>;
export type ReportResult = Finding & { timestamp: { seconds: number; nanos: number } };
export type ReportSummary = Record<Status, number>;

const CLASSIC_SOURCE = 'kyverno';

const annotation = (policy: CompiledPolicy, name: string): string | undefined =>
  policy.annotations[`policies.kyverno.io/${name}`];

const isScored = (policy: CompiledPolicy): boolean => annotation(policy, 'scored') !== 'false';

/** `NAMESPACE/NAME` for a namespaced policy. */
export function policyNameOf({ ref: { namespace, name } }: Pick<CompiledPolicy, 'ref'>): string {
  return namespace ? `${namespace}/${name}` : name;
}

/** Policy Reporter filters on these names. */
function sourceOf(kind: PolicyKind): string {
  if (kind.endsWith('AdmissionPolicy')) return kind;
  if (kind === 'ClusterPolicy' || kind === 'Policy' || /(Cleanup|Deleting)Policy$/.test(kind)) return CLASSIC_SOURCE;
  return `Kyverno${kind.replace('Namespaced', '')}`;
}

function processOf({ ref, background, admission }: CompiledPolicy): string {
  if (ref.kind.endsWith('GeneratingPolicy')) return 'admission review';
  if (background || ref.kind.endsWith('AdmissionPolicy')) return 'background scan';
  return admission ? 'admission review' : '';
}

/** The rule of a CEL policy has no name, but Kyverno reports one for some outcomes. */
function ruleNameOf({ policy: { ref }, rule, status, message, exceptions }: RuleResult): string | undefined {
  if (sourceOf(ref.kind) === CLASSIC_SOURCE) return rule.name || undefined;
  if (exceptions) return 'exception';
  if (ref.kind.endsWith('GeneratingPolicy') || ref.kind.endsWith('AdmissionPolicy')) return ref.name;
  return status === 'error' && message.startsWith('failed to') ? 'evaluation' : undefined;
}

function propertiesOf({ policy, properties = {}, exceptions = [], hints }: RuleResult): Finding['properties'] {
  const { binding, ...others } = properties;
  return {
    ...(binding && policy.ref.kind === 'MutatingAdmissionPolicy' ? { ...others, mapBinding: binding } : properties),
    process: processOf(policy),
    ...(hints && { causes: hints.join('; ') }),
    ...(exceptions.length > 0 && { exceptions: exceptions.map((exception) => exception.name).join(',') }),
  };
}

/** A failure of a policy that is not scored counts as a warning. */
export function reportedStatus({ policy, status }: Pick<RuleResult, 'policy' | 'status'>): Status {
  return status === 'fail' && !isScored(policy) ? 'warn' : status;
}

/** A ValidatingPolicy whose `matchConditions` do not hold has nothing to say of the resource. */
export function isWorthReporting({ policy, status, exceptions }: RuleResult): boolean {
  return status !== 'skip' || exceptions !== undefined || !policy.ref.kind.endsWith('ValidatingPolicy');
}

export function findingOf(result: RuleResult): Finding {
  const { policy, status, properties = {} } = result;
  const severity = annotation(policy, 'severity');
  return {
    source: sourceOf(policy.ref.kind),
    policy: policyNameOf(policy),
    rule: ruleNameOf(result),
    result: reportedStatus(result),
    message: properties.message || properties[`${status}Message`] || result.message || undefined,
    scored: isScored(policy),
    category: annotation(policy, 'category'),
    severity: SEVERITIES.find((known) => known === severity),
    properties: propertiesOf(result),
  };
}

/** `now` is in milliseconds since the epoch. */
export function reportResultOf(result: RuleResult, now: number): ReportResult {
  return { ...findingOf(result), timestamp: { seconds: Math.floor(now / 1000), nanos: 0 } };
}

/** A report has one result for each key: for a classic rule, or for a whole policy of another kind. */
export function keyOf({ source, policy, rule }: Pick<Finding, 'source' | 'policy' | 'rule'>): string {
  return source === CLASSIC_SOURCE ? `${source} ${policy} ${rule}` : `${source} ${policy}`;
}

export function keyOfRule(policy: CompiledPolicy, { name }: Rule): string {
  return keyOf({ source: sourceOf(policy.ref.kind), policy: policyNameOf(policy), rule: name });
}

export function summaryOf(results: readonly Pick<ReportResult, 'result'>[]): ReportSummary {
  const summary = { pass: 0, fail: 0, warn: 0, error: 0, skip: 0 };
  for (const { result } of results) summary[result]++;
  return summary;
}
