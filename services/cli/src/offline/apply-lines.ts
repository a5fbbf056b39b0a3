import { familyOf } from '@reeve/engine';
import type { Application, Finding } from '@reeve/offline';
import type { ReportSummary } from '@reeve/reports';
import { tableLines } from '../output.ts';
import { printable } from '../printable.ts';
import type { ApplyFlags } from './apply-command.ts';
import { byPolicy, isAuditWarning, pathOf, statusOf, type Outcome } from './outcome.ts';

// The wording of these lines is Kyverno's, since scripts search for it.

const DIVIDER = '-'.repeat(70);

export function headingLines({ scene: { policies, exceptions }, subjects }: Application): string[] {
  const rules = policies.reduce(
    (count, policy) => count + (familyOf(policy.ref) === 'classic' ? policy.rules.length : 1),
    0,
  );
  const suffix = exceptions.length > 0 ? ` with ${exceptions.length} exception(s)` : '';
  return ['', `Applying ${rules} policy rule(s) to ${subjects.length} resource(s)${suffix}...`];
}

export function refusalLines({ refused }: Application): string[] {
  if (refused.length === 0) return [];
  return [
    DIVIDER,
    'Policies Skipped:',
    ...refused.map(({ name, reason }, i) => `${i + 1}. ${name}: ${reason}`),
    DIVIDER,
  ];
}

function troubleLines({ type, status, message }: Finding, place: string): string[] {
  const verb = type === 'mutateExisting' ? 'mutate' : type;
  if (status === 'skip' && verb === 'mutate') return ['', `skipped mutate policy ${place}`];
  return status === 'error' ? ['', `error while applying ${verb} policy ${place}`, `error: ${message}`] : [];
}

export function findingLines({ subject, findings }: Outcome, flags: ApplyFlags): string[] {
  return byPolicy(findings).flatMap(([policy, own]) => {
    const place = `${policy.ref.name} -> resource ${pathOf(subject)}`;
    const troubles = own.flatMap((finding) => troubleLines(finding, place));
    const failures = own.filter(({ status }) => status === 'fail');
    if (failures.length === 0) return troubles;
    const ending = failures.every((failure) => isAuditWarning(failure, flags)) ? 'failed as audit warning:' : 'failed:';
    const listed = failures.flatMap(({ rule, message, hints = [] }, i) => [
      `${i + 1} - ${rule.name} ${message || 'validation failed'}`,
      ...hints.map((hint) => `    ${hint}`),
    ]);
    return [...troubles, `policy ${place} ${ending}`, ...listed];
  });
}

export function summaryLines({ pass, fail, warn, error, skip }: ReportSummary): string[] {
  return ['', `pass: ${pass}, fail: ${fail}, warn: ${warn}, error: ${error}, skip: ${skip} `];
}

export function resultTable(outcomes: Outcome[], flags: ApplyFlags): string[] {
  const header = ['ID', 'POLICY', 'RULE', 'RESOURCE', 'RESULT', ...(flags.detailedResults ? ['MESSAGE'] : [])];
  const rows = outcomes.flatMap(({ subject, findings }) =>
    findings.map((finding) => [
      [finding.policy.ref.namespace, finding.policy.ref.name].filter(Boolean).join('/'),
      finding.rule.name,
      subject.payload ?? pathOf(subject).replace(/^\//, ''),
      statusOf(finding, flags).replace(/^./, (letter) => letter.toUpperCase()),
      finding.message,
    ]),
  );
  return tableLines([header, ...rows.map((row, i) => [`${i + 1}`, ...row].slice(0, header.length).map(printable))]);
}
