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
const LABEL_KEY = new RegExp(`^([-a-z0-9.]{1,253}/)?${LABEL_NAME}$`);
const LABEL_VALUE = new RegExp(`^(${LABEL_NAME})?$`);

export function isLabelValue(text: string): boolean {
  return LABEL_VALUE.test(text);
}

/** The `labelSelector` query parameter. Throws on text that no label can hold, since it could be read as syntax. */
export function formatSelector(selector: LabelSelector): string {
  const terms = requirementsOf(selector).map(({ key, operator, values = [] }) => {
    const illegal = LABEL_KEY.test(key) ? values.find((value) => !isLabelValue(value)) : key;
    if (illegal !== undefined)
      throw new Error(`invalid label selector: ${JSON.stringify(illegal)} cannot be in a label`);
    if (operator === 'Exists') return key;
    if (operator === 'DoesNotExist') return `!${key}`;
    if (values.length === 0) throw new Error(`invalid label selector: ${operator} on ${key} needs values`);
    return `${key} ${operator.toLowerCase()} (${values.join(',')})`;
  });
  return terms.join(',');
}
