import type { Json } from '@reeve/json';
import * as z from 'zod';
import { matchConditionsSchema } from './cel/admission-schema.ts';
import { conditionsSchema, type Conditions } from './condition-schema.ts';
import { contextSchema, type ContextEntry } from './context-schema.ts';
import { freeInCrd, freeJson } from './free-json.ts';
import { imageExtractorsSchema, imageVerificationSchema } from './image-verification-schema.ts';
import { labelSelectorSchema } from './label-selector.ts';
import { matchSchema } from './match-schema.ts';
import { validateSchema } from './validate-schema.ts';

const text = z.string().optional();
const flag = z.boolean().optional();
const resourceFields = { apiVersion: text, kind: text, namespace: text, name: text, uid: text };
const scopeFields = { context: contextSchema.optional(), preconditions: conditionsSchema.optional() };

const generatePatternSchema = z.strictObject({
  ...resourceFields,
  data: freeJson.optional().describe('The body of the object to make.'),
  clone: z.strictObject({ namespace: text, name: text }).optional().describe('The object to copy.'),
  cloneList: z
    .strictObject({ namespace: text, kinds: z.array(z.string()).optional(), selector: labelSelectorSchema.optional() })
    .optional()
    .describe('The objects to copy, each under its own name.'),
});

const generateSchema = generatePatternSchema.extend({
  foreach: z.array(generatePatternSchema.extend({ list: text, ...scopeFields })).optional(),
  synchronize: flag.describe('Keep the outputs in step with the rule, its trigger and its sources.'),
  generateExisting: flag.describe('Also run for triggers that are older than the rule.'),
  orphanDownstreamOnPolicyDelete: flag.describe('Whether synchronised outputs stay when the rule goes.'),
});

export type PatchSpec = {
  patchStrategicMerge?: Json;
  patchesJson6902?: string;
  foreach?: MutateForEach[];
};

export type MutateForEach = PatchSpec & {
  list?: string;
  order?: 'Ascending' | 'Descending';
  context?: ContextEntry[];
  preconditions?: Conditions;
};

const patchFields = { patchStrategicMerge: freeJson.optional(), patchesJson6902: text };

const mutateForEachSchema: z.ZodType<MutateForEach> = z.strictObject({
  list: text,
  order: z.enum(['Ascending', 'Descending']).optional(),
  ...scopeFields,
  ...patchFields,
  foreach: freeInCrd(z.lazy(() => z.array(mutateForEachSchema))).optional(),
});

const targetSchema = z.strictObject({ ...resourceFields, selector: labelSelectorSchema.optional(), ...scopeFields });

const mutateSchema = z.strictObject({
  ...patchFields,
  foreach: z.array(mutateForEachSchema).optional(),
  targets: z.array(targetSchema).optional().describe('Existing objects to patch, instead of the trigger.'),
  mutateExistingOnPolicyUpdate: flag.describe('Also run when the policy changes, and at each tick.'),
});

export const ruleSchema = z.strictObject({
  name: z.string().max(63),
  match: matchSchema.describe('The resources that trigger the rule.'),
  exclude: matchSchema.optional().describe('The matching resources that do not.'),
  ...scopeFields,
  celPreconditions: matchConditionsSchema.optional(),
  generate: generateSchema.optional(),
  mutate: mutateSchema.optional(),
  validate: validateSchema.optional(),
  verifyImages: z.array(imageVerificationSchema).optional(),
  imageExtractors: imageExtractorsSchema.optional(),
  reportProperties: z.record(z.string(), z.string()).optional(),
  skipBackgroundRequests: z.boolean().default(true).describe("Ignore the background controller's own writes."),
});

export type GeneratePattern = z.infer<typeof generatePatternSchema>;
export type GenerateSpec = z.infer<typeof generateSchema>;
export type TargetSpec = z.infer<typeof targetSchema>;
export type MutateSpec = z.infer<typeof mutateSchema>;
export type RuleSpec = z.infer<typeof ruleSchema>;
