import type { Finding, Subject } from '@reeve/offline';
import { reportedStatus } from '@reeve/reports';
import type { ApplyFlags } from './apply-command.ts';

/** What the policies made of one subject. */
export interface Outcome {
  subject: Subject;
  findings: Finding[];
}

export function isAuditWarning({ status, enforcement }: Finding, { auditWarn }: ApplyFlags): boolean {
  return status === 'fail' && auditWarn === true && enforcement?.deny !== true;
}

export function statusOf(finding: Finding, flags: ApplyFlags): Finding['status'] {
  return isAuditWarning(finding, flags) ? 'warn' : reportedStatus(finding);
}

/** `namespace/Kind/name`, as Kyverno prints it. */
export function pathOf({ object, payload }: Subject): string {
  if (payload !== undefined) return 'JSON payload';
  return `${object.metadata.namespace ?? ''}/${object.kind}/${object.metadata.name ?? ''}`;
}

/** Findings in the order of their policies' first ones. */
export function byPolicy(findings: Finding[]): [Finding['policy'], Finding[]][] {
  const policies = new Set(findings.map(({ policy }) => policy));
  return [...policies].map((policy) => [policy, findings.filter((finding) => finding.policy === policy)]);
}
