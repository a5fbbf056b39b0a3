import { describeOrigin, type AnsweredFinding, type CheckAnswer, type CheckedObject } from '@reeve/answers';
import { describeObject } from '@reeve/api';
import { counted, tableLines } from '../output.ts';

const MAX_VALUE_LENGTH = 80;
const INDENT = ' '.repeat(12);

function findingLines(finding: AnsweredFinding): string[] {
  const { outcome, message, path, ofPods, exceptions } = finding;
  const heading = [describeOrigin(finding) || 'API server', ofPods && 'on its Pods', path && `at ${path}`];
  const details = [...message.trim().split('\n'), ...(exceptions ?? []).map((name) => `PolicyException ${name}`)];
  return [`  ${outcome.padEnd(10)}${heading.filter(Boolean).join(' ')}`, ...details.map((line) => INDENT + line)];
}

function changeLines(patch: CheckedObject['mutations'], suffix = ''): string[] {
  return patch.map(({ op, path, value }) => {
    const text = value === undefined ? '' : ` = ${JSON.stringify(value)}`;
    return `  ${op.padEnd(10)}${path}${text.length > MAX_VALUE_LENGTH ? `${text.slice(0, MAX_VALUE_LENGTH)}...` : text}${suffix}`;
  });
}

function quotaLines({ quota }: CheckedObject): string[] {
  const rows = quota.map((each) => [each.quota, each.resource, each.hard, each.used, each.requested, each.remaining]);
  if (rows.length === 0) return [];
  return tableLines([['QUOTA', 'RESOURCE', 'HARD', 'USED', 'REQUESTED', 'REMAINING'], ...rows]).map(
    (line) => `  ${line}`,
  );
}

export function checkLines({ objects }: CheckAnswer): string[] {
  const having = (wanted: string): string => `${objects.filter(({ verdict }) => verdict === wanted).length} ${wanted}`;
  return [
    ...objects.flatMap((object) => [
      `${describeObject(object)}: ${object.verdict}`,
      ...object.findings.flatMap(findingLines),
      ...changeLines(object.mutations),
      ...changeLines(object.podMutations, ' (on its Pods)'),
      ...quotaLines(object),
    ]),
    '',
    `${counted(objects.length, 'object')}: ${['admitted', 'blocked', 'unknown'].map(having).join(', ')}`,
  ];
}

export function proposalLines({ objects }: CheckAnswer): string[] {
  const blocked = objects.filter(({ verdict }) => verdict === 'blocked');
  if (blocked.length === 0) return ['Nothing that could be evaluated refuses the manifest.'];
  return blocked.flatMap((object) => {
    const { proposal, findings } = object;
    if (!proposal)
      return [
        `${describeObject(object)}: no patch was found for`,
        ...findings.filter(({ outcome }) => outcome === 'deny').flatMap(findingLines),
      ];
    const { patch, remaining, uncured } = proposal;
    const proof =
      remaining === 0
        ? 'nothing that could be evaluated refuses it'
        : `${counted(remaining, 'refusal')} of it would remain`;
    return [
      `${describeObject(object)}: evaluated again with this JSON Patch, ${proof}`,
      `  ${JSON.stringify(patch)}`,
      ...uncured.flatMap(findingLines),
    ];
  });
}
