import type { Condition, Conditions } from '@reeve/api';
import type { Json } from '@reeve/json';
import type { Site } from '../evaluation/site.ts';
import { hasVariables, textOf } from '../variables/marks.ts';

const OPERATIONS: Json[] = ['CREATE', 'UPDATE', 'DELETE', 'CONNECT'];

function checkCondition({ key = null, value = null }: Condition, site: Site): void {
  if (key === null || value === null) {
    site.refuse('entered value of `key`, `value` or `operator` is missing or misspelled');
  } else if (typeof key === 'string' && key.replaceAll(' ', '') === '{{request.operation}}') {
    const unknown = [value].flat().find((item) => !OPERATIONS.includes(item) && !hasVariables(textOf(item)));
    if (unknown === undefined) return;
    const allowed = 'Only the following values are allowed: [CREATE, UPDATE, DELETE, CONNECT]';
    site.at('value').refuse(`unknown value '${textOf(unknown)}' found under the 'value' field. ${allowed}`);
  }
}

export function checkPreconditions(conditions: Conditions, site: Site): void {
  if (Array.isArray(conditions)) {
    conditions.forEach((condition, i) => checkCondition(condition, site.at(i)));
    return;
  }
  checkPreconditions(conditions.any ?? [], site.at('any'));
  checkPreconditions(conditions.all ?? [], site.at('all'));
}
