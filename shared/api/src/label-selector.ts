import { ownValue } from '@reeve/json';
import * as z from 'zod';

const requirementSchema = z.strictObject({
  key: z.string(),
  operator: z.enum(['In', 'NotIn', 'Exists', 'DoesNotExist']),
  values: z.array(z.string()).optional(),
});

export const labelSelectorSchema = z.strictObject({
  matchLabels: z.record(z.string(), z.string()).optional(),
  matchExpressions: z.array(requirementSchema).optional(),
});

export type LabelSelector = z.infer<typeof labelSelectorSchema>;
type Requirement = z.infer<typeof requirementSchema>;

function requirementsOf({ matchLabels = {}, matchExpressions = [] }: LabelSelector): Requirement[] {
  const exact = Object.entries(matchLabels).map(([key, value]): Requirement => ({
    key,
    operator: 'In',
    values: [value],
  }));
  return [...exact, ...matchExpressions];
}

/** Kubernetes' own semantics: no wildcards, and an empty selector selects everything. */
export function compileSelector(selector: LabelSelector): (labels?: Readonly<Record<string, string>>) => boolean {
  const requirements = requirementsOf(selector);
  return (labels = {}) =>
    requirements.every(({ key, operator, values }) => {
      const value = ownValue(labels, key);
      const found = value !== undefined && (operator.endsWith('In') ? (values?.includes(value) ?? false) : true);
      return found === (operator === 'In' || operator === 'Exists');
    });
}

const LABEL_NAME = '[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?';
const DNS_LABEL = '[a-z0-9]([-a-z0-9]*[a-z0-9])?';
const LABEL_KEY = new RegExp(`^((?=[^/]{1,253}/)${DNS_LABEL}(\\.${DNS_LABEL})*/)?${LABEL_NAME}$`);
const LABEL_VALUE = new RegExp(`^(${LABEL_NAME})?$`);

export function isLabelKey(text: string): boolean {
  return LABEL_KEY.test(text);
}

export function isLabelValue(text: string): boolean {
  return LABEL_VALUE.test(text);
}

function requirementProblem({ key, operator, values = [] }: Requirement): string | undefined {
  const illegal = isLabelKey(key) ? values.find((value) => !isLabelValue(value)) : key;
  if (illegal !== undefined) return `${JSON.stringify(illegal)} cannot be in a label`;
  const takesValues = operator === 'In' || operator === 'NotIn';
  if (takesValues === values.length > 0) return undefined;
  return `${operator} on ${key} ${takesValues ? 'needs' : 'takes no'} values`;
}

/** Why the API server would refuse a selector that has the right shape. */
export function selectorProblem(selector: LabelSelector): string | undefined {
  return requirementsOf(selector).map(requirementProblem).find(Boolean);
}

/** The `labelSelector` query parameter. Throws on text that no label can hold, since it could be read as syntax. */
export function formatSelector(selector: LabelSelector): string {
  const terms = requirementsOf(selector).map(({ key, operator, values = [] }) => {
    const isAboutKey = operator === 'Exists' || operator === 'DoesNotExist';
    const problem = requirementProblem({ key, operator, values: isAboutKey ? [] : values });
    if (problem) throw new Error(`invalid label selector: ${problem}`);
    if (isAboutKey) return operator === 'Exists' ? key : `!${key}`;
    return `${key} ${operator.toLowerCase()} (${values.join(',')})`;
  });
  return terms.join(',');
}
