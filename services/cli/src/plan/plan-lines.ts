import { describeObject } from '@reeve/api';
import { counted } from '../output.ts';
import type { Violation } from './foresight.ts';
import type { Plan } from './plan.ts';
import type { ShownChange } from './shown-change.ts';

const SIGNS = { create: '+', change: '~', delete: '-' };
const OWNERSHIP = { adopted: 'It becomes an output of the policy.', released: 'It stays, and is no longer an output.' };
const POLICY_ACTIONS = { create: 'is new', edit: 'is edited', keep: 'is unchanged', delete: 'would be deleted' };

/** Names every policy, each with its first trigger. */
function describeCauses(causes: ShownChange['causes']): string {
  const policies = new Set(causes.map(({ policy }) => describeObject(policy)));
  const describe = (policy: string): string => {
    const [first, ...others] = causes.filter((each) => describeObject(each.policy) === policy);
    const trigger = first?.trigger ? ` on ${describeObject(first.trigger)}` : '';
    return `${policy}${trigger}${others.length > 0 ? ` and ${others.length} more` : ''}`;
  };
  return [...policies].map(describe).join('; ');
}

function changeLines({ action, object, causes, ownership, diff }: ShownChange): string[] {
  const remark = ownership
    ? OWNERSHIP[ownership]
    : diff === '' && "Only Reeve's own labels and annotation, or hidden values, change.";
  const details = [...(remark ? [remark] : []), ...(diff === '' ? [] : diff.split('\n'))];
  return [
    `${SIGNS[action]} ${action} ${describeObject(object)} (${describeCauses(causes)})`,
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
