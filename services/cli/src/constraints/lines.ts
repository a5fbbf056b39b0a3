import type {
  AnsweredConstraint,
  AnsweredStep,
  ExplainAnswer,
  QueryAnswer,
  RemediationAnswer,
  StatusAnswer,
} from '@reeve/answers';
import { REDACTED } from '@reeve/constraints';
import { counted, tableLines } from '../output.ts';

function constraintTable(constraints: readonly AnsweredConstraint[]): string[] {
  // `reeve remediate` takes the uid of one whose name is hidden.
  const rows = constraints.map(({ name, uid, constraintType, severity, effect, source, summary }) => [
    name === REDACTED ? `${name} (${uid})` : name,
    source.kind,
    constraintType,
    severity,
    effect,
    summary,
  ]);
  return rows.length > 0 ? tableLines([['NAME', 'SOURCE', 'TYPE', 'SEVERITY', 'EFFECT', 'MESSAGE'], ...rows]) : [];
}

function stepLines(steps: readonly AnsweredStep[]): string[] {
  return steps.flatMap(({ description, command, patch, url, requiresPrivilege }, index) => {
    const action = command ?? patch ?? url;
    const who = requiresPrivilege === 'developer' ? '' : ` (as ${requiresPrivilege})`;
    return [`${index + 1}. ${description}${who}`, ...(action ? [`     ${action}`] : [])];
  });
}

const paragraphs = (...all: string[][]): string[] =>
  all.filter((lines) => lines.length > 0).flatMap((lines, index) => (index > 0 ? ['', ...lines] : lines));

export function queryLines({ constraints, namespace }: QueryAnswer): string[] {
  return constraints.length > 0 ? constraintTable(constraints) : [`No such constraint applies in ${namespace}.`];
}

export function explainLines({
  explanation,
  confidence,
  matchingConstraints,
  remediationSteps,
}: ExplainAnswer): string[] {
  return paragraphs(
    [...explanation.split('\n'), `Confidence: ${confidence}`],
    constraintTable(matchingConstraints),
    stepLines(remediationSteps),
  );
}

export function remediationLines({ constraint, summary, steps }: RemediationAnswer): string[] {
  return paragraphs([`${constraint.source.kind} ${constraint.name}: ${constraint.summary}`, summary], stepLines(steps));
}

export function statusLines({ namespaceSummaries, namespaceCount, totalConstraints }: StatusAnswer): string[] {
  const rows = namespaceSummaries.map((each) =>
    [each.namespace, each.total, each.criticalCount, each.warningCount, each.infoCount].map(String),
  );
  const table = rows.length > 0 ? tableLines([['NAMESPACE', 'TOTAL', 'CRITICAL', 'WARNING', 'INFO'], ...rows]) : [];
  return paragraphs(table, [`${counted(totalConstraints, 'constraint')} in ${counted(namespaceCount, 'namespace')}`]);
}
