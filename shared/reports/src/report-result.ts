import type { CompiledPolicy, PolicyKind, RuleResult } from '@reeve/engine';

type Status = RuleResult['status'];

/** One entry of a report's `results`, without the resources that it is about. */
export type ReportResult = {
  source: string;
  /** `namespace/name` for a namespaced policy. */
  policy: string;
  rule?: string;
  result: Status;
  message?: string;
  scored: boolean;
  category?: string;
  severity?: string;
  properties?: Record<string, string>;
  timestamp: { seconds: number; nanos: number };
};

export type ReportSummary = Record<Status, number>;

const SEVERITIES = ['critical', 'high', 'medium', 'low', 'info'];

const annotation = (policy: CompiledPolicy, name: string): string | undefined =>
  policy.annotations[`policies.kyverno.io/${name}`];

const isScored = (policy: CompiledPolicy): boolean => annotation(policy, 'scored') !== 'false';

/** Policy Reporter filters on these names. */
function sourceOf(kind: PolicyKind): string {
  if (kind.endsWith('AdmissionPolicy')) return kind;
  if (kind === 'ClusterPolicy' || kind === 'Policy' || /(Cleanup|Deleting)Policy$/.test(kind)) return 'kyverno';
  return `Kyverno${kind.replace('Namespaced', '')}`;
}

function processOf({ ref, background, admission }: CompiledPolicy): string {
  if (ref.kind.endsWith('GeneratingPolicy')) return 'admission review';
  if (background || ref.kind.endsWith('AdmissionPolicy')) return 'background scan';
  return admission ? 'admission review' : '';
}

/** A failure of a policy that is not scored counts as a warning. */
export function reportedStatus({ policy, status }: Pick<RuleResult, 'policy' | 'status'>): Status {
  return status === 'fail' && !isScored(policy) ? 'warn' : status;
}

/** `now` is in milliseconds since the epoch. */
export function reportResultOf(result: RuleResult, now: number): ReportResult {
  const { policy, rule, status, properties = {}, exceptions = [] } = result;
  const { kind, namespace, name } = policy.ref;
  const severity = annotation(policy, 'severity');
  return {
    source: sourceOf(kind),
    policy: namespace ? `${namespace}/${name}` : name,
    rule: rule.name || undefined,
    result: reportedStatus(result),
    message: properties.message || properties[`${status}Message`] || result.message || undefined,
    scored: isScored(policy),
    category: annotation(policy, 'category'),
    severity: SEVERITIES.find((known) => known === severity),
    properties: {
      ...properties,
      process: processOf(policy),
      ...(exceptions.length > 0 && { exceptions: exceptions.map((exception) => exception.name).join(',') }),
    },
    timestamp: { seconds: Math.floor(now / 1000), nanos: 0 },
  };
}

export function summaryOf(results: readonly Pick<ReportResult, 'result'>[]): ReportSummary {
  const summary = { pass: 0, fail: 0, warn: 0, error: 0, skip: 0 };
  for (const { result } of results) summary[result]++;
  return summary;
}
