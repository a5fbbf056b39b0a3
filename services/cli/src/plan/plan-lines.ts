import { describeObject } from '@reeve/api';
import { counted } from '../output.ts';
import type { Violation } from './foresight.ts';
import type { Plan } from './plan.ts';
import type { ShownChange } from './shown-change.ts';

const SIGNS = { create: '+', change: '~', delete: '-' };
const OWNERSHIP = { adopted: 'It becomes an output of the policy.', released: 'It stays, and is no longer an output.' };
const POLICY_ACTIONS = { create: 'is new', edit: 'is edited', keep: 'is unchanged', delete: 'is deleted' };

function changeLines({ action, object, causes, ownership, diff }: ShownChange): string[] {
  const origins = causes
    .slice(0, 1)
    .map(({ policy, trigger }) => `${describeObject(policy)}${trigger ? ` on ${describeObject(trigger)}` : ''}`);
  const more = causes.length > 1 ? ` and ${causes.length - 1} more` : '';
  const remark = ownership
    ? OWNERSHIP[ownership]
    : diff === '' && "Only Reeve's own labels and annotation, or hidden values, change.";
  const details = [...(remark ? [remark] : []), ...(diff === '' ? [] : diff.split('\n'))];
  return [
    `${SIGNS[action]} ${action} ${describeObject(object)} (${origins.join()}${more})`,
    ...details.map((line) => `    ${line}`),
    '',
  ];
}

function violationLines({ object, policy, rule, message, enforced, isNew }: Violation): string[] {
  const standing = `${enforced ? 'enforced' : 'audited'}${isNew ? '' : ', as before'}`;
  return [
    `! ${describeObject(object)} violates ${describeObject(policy)}${rule && `, rule ${rule}`} (${standing})`,
    `    ${message}`,
    '',
  ];
}

export function planLines({ policies, changes, violations, errors, notes, summary }: Plan): string[] {
  const remarkLine =
    (level: string) =>
    ({ policy, object, message }: Plan['notes'][number]): string =>
      `${level}: ${describeObject(policy)}${object ? ` on ${describeObject(object)}` : ''}: ${message}`;
  const remarks = [...notes.map(remarkLine('Note')), ...errors.map(remarkLine('Error'))];
  const writes = `${summary.create} to create, ${summary.change} to change, ${summary.delete} to delete`;
  return [
    ...policies.map((policy) => `${describeObject(policy)} ${POLICY_ACTIONS[policy.action]}.`),
    '',
    ...changes.flatMap(changeLines),
    ...violations.flatMap(violationLines),
    ...(remarks.length > 0 ? [...remarks, ''] : []),
    `Plan: ${writes}; ${counted(summary.violations, 'violation')}, ${counted(summary.errors, 'error')}.`,
  ];
}
