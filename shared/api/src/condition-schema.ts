import * as z from 'zod';
import { freeInCrd, freeJson } from './free-json.ts';

const OPERATORS = [
  'Equals',
  'NotEquals',
  'Equal',
  'NotEqual',
  'In',
  'NotIn',
  'AnyIn',
  'AllIn',
  'AnyNotIn',
  'AllNotIn',
  'GreaterThan',
  'GreaterThanOrEquals',
  'LessThan',
  'LessThanOrEquals',
  'DurationGreaterThan',
  'DurationGreaterThanOrEquals',
  'DurationLessThan',
  'DurationLessThanOrEquals',
] as const;

export const conditionSchema = z.strictObject({
  key: freeJson.optional(),
  operator: z.enum(OPERATORS, `entered value of \`operator\` is invalid. valid values: ${OPERATORS.join(', ')}`),
  value: freeJson.optional(),
  message: z.string().optional(),
});

const conditionList = z.array(conditionSchema);

/** A bare list is the older way to write `all`. */
export const conditionsSchema = freeInCrd(
  z.union([conditionList, z.strictObject({ any: conditionList.optional(), all: conditionList.optional() })]),
);

const currentConditions = z
  .array(
    conditionSchema.extend({ operator: conditionSchema.shape.operator.exclude(['Equal', 'NotEqual', 'In', 'NotIn']) }),
  )
  .optional();

/** For the kinds that began at v2, which have neither the bare list nor the older operators. */
export const anyAllConditionsSchema = z.strictObject({ any: currentConditions, all: currentConditions });

export type Condition = z.infer<typeof conditionSchema>;
export type Conditions = z.infer<typeof conditionsSchema>;
