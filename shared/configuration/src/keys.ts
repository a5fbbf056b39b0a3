import { isLabelKey, labelSelectorSchema, selectorProblem } from '@reeve/api';
import { parseQuantity, quantityToNumber } from '@reeve/units';
import * as z from 'zod';

const list = z.string().transform((text) => text.split(',').flatMap((item) => item.trim() || []));
const flag = z.stringbool({ truthy: ['true', 't', '1'], falsy: ['false', 'f', '0'], error: 'expected true or false' });
const texts = z.record(z.string(), z.string());

function json<T>(schema: z.ZodType<T>): z.ZodType<T, string> {
  return z
    .string()
    .transform((text, context): unknown => {
      try {
        return JSON.parse(text);
      } catch {
        context.addIssue('expected JSON');
        return z.NEVER;
      }
    })
    .pipe(schema);
}

const bytes = z
  .string()
  .transform((text) => parseQuantity(text))
  .transform((quantity) => quantity && quantityToNumber(quantity))
  .pipe(z.number('expected a quantity, such as 2Mi').min(0));

function unless<T>(schema: z.ZodType<T>, problemOf: (value: T) => string | undefined): z.ZodType<T> {
  return schema.superRefine((value, context) => {
    const problem = problemOf(value);
    if (problem) context.addIssue(problem);
  });
}

// These go into the webhook configurations. One that the API server refuses would stop every write of them.
const selector = unless(labelSelectorSchema, selectorProblem).optional();
const selectors = z.strictObject({ namespaceSelector: selector, objectSelector: selector });
const labels = unless(texts, (matchLabels) => selectorProblem({ matchLabels }));
const annotations = unless(texts, (map) => {
  const illegal = Object.keys(map).find((key) => !isLabelKey(key.toLowerCase()));
  return illegal === undefined ? undefined : `${JSON.stringify(illegal)} cannot be an annotation's key`;
});

/** An entry that lacks a bracket would be taken for the text between entries, and so be dropped unseen. */
const filters = z
  .string()
  .refine((text) => text.split('[').length === text.split(']').length, 'expected a ] for each [');

/** The ConfigMap's keys, each with what it means when it is left out. */
export const keysSchema = z.object({
  resourceFilters: filters.default(''),
  excludeUsernames: list.default([]),
  excludeGroups: list.default([]),
  excludeRoles: list.default([]),
  excludeClusterRoles: list.default([]),
  defaultRegistry: z
    .string()
    .regex(/^\w[\w.-]*(:\d+)?(\/\S+)?$/, 'expected a host name, with or without a path')
    .default('docker.io'),
  enableDefaultRegistryMutation: flag.default(true),
  generateSuccessEvents: flag.default(false),
  /** Empty means every action. */
  successEventActions: list.default([]),
  webhooks: json(selectors).default({}),
  webhookAnnotations: json(annotations).default({}),
  webhookLabels: json(labels).default({}),
  matchConditions: json(z.array(z.strictObject({ name: z.string(), expression: z.string() }))).default([]),
  updateRequestThreshold: z.string().regex(/^\d+$/, 'expected a whole number').transform(Number).optional(),
  /** In bytes. Zero means no limit. */
  maxContextSize: bytes.default(2 * 2 ** 20),
});

export type ConfigurationKeys = z.output<typeof keysSchema>;
