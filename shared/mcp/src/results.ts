import type { AnsweredConstraint, AnsweredStep, CheckAnswer } from '@reeve/answers';

// MCP's results have snake_case keys. Keys that are data, such as a quota's resources or a patch's values, are kept.

export function stepResult({ requiresPrivilege, ...step }: AnsweredStep): object {
  return {
    ...step,
    requires_privilege: requiresPrivilege,
    automated: step.type === 'kubectl' || step.type === 'annotation',
  };
}

export function remediationResult({ summary, steps }: AnsweredConstraint['remediation']): Record<string, unknown> {
  return { summary, steps: steps.map(stepResult) };
}

export function constraintResult(constraint: AnsweredConstraint, withRemediation = true): object {
  const { uid, name, namespace = '', severity, effect, summary, source, metrics, ports, tags } = constraint;
  const figures = Object.entries(metrics ?? {}).map(
    ([resource, { percentUsed, ...figure }]) => [resource, { ...figure, percent_used: percentUsed }] as const,
  );
  return {
    uid,
    name,
    namespace,
    constraint_type: constraint.constraintType,
    severity,
    source_kind: source.kind,
    source_api_version: source.apiVersion,
    effect,
    summary,
    affected_workloads: constraint.affectedWorkloads.map(({ matchReason, ...each }) => ({
      ...each,
      match_reason: matchReason,
    })),
    remediation: withRemediation ? remediationResult(constraint.remediation) : undefined,
    metrics: metrics && Object.fromEntries(figures),
    ports,
    tags,
    detail_level: constraint.detailLevel,
    // The index follows watches, so a record is as of the time that it is asked for.
    last_observed: new Date().toISOString(),
  };
}

export function checkResult(answer: CheckAnswer): Record<string, unknown> {
  return {
    would_block: answer.wouldBlock,
    verdict: answer.verdict,
    blocking_constraints: answer.blockingConstraints.map((each) => constraintResult(each)),
    warnings: answer.warnings,
    // Clients of this result's shape expect the key. Missing resources are not looked for, as the docs say.
    missing_prerequisites: [],
    objects: answer.objects.map(({ findings, podMutations, ...object }) => ({
      ...object,
      findings: findings.map(({ ofPods, ...finding }) => ({ ...finding, of_pods: ofPods })),
      pod_mutations: podMutations,
    })),
  };
}
