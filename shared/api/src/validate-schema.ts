import type { Json } from '@reeve/json';
import * as z from 'zod';
import {
  auditAnnotationsSchema,
  paramKindSchema,
  paramRefSchema,
  validationsSchema,
  variablesSchema,
} from './cel/admission-schema.ts';
import { conditionsSchema, type Conditions } from './condition-schema.ts';
import { contextSchema, type ContextEntry } from './context-schema.ts';
import { freeInCrd, freeJson, freeObject } from './free-json.ts';
import { labelSelectorSchema } from './label-selector.ts';
import { podSecuritySchema } from './pod-security-schema.ts';

const text = z.string().optional();

/** What a validate rule and each of its loops can ask of an object. */
export type AssertionSpec = {
  pattern?: Json;
  anyPattern?: Json;
  deny?: { conditions?: Conditions };
  foreach?: ValidateForEach[];
};

export type ValidateForEach = AssertionSpec & {
  list?: string;
  elementScope?: boolean;
  context?: ContextEntry[];
  preconditions?: Conditions;
};

const assertionFields = {
  pattern: freeJson.optional().describe('What the object must look like.'),
  anyPattern: freeJson.optional().describe('Patterns, of which the object must fit one.'),
  deny: z.strictObject({ conditions: conditionsSchema.optional() }).optional().describe('Fails when these hold.'),
};

const forEachSchema: z.ZodType<ValidateForEach> = z.strictObject({
  list: text,
  elementScope: z.boolean().optional().describe('Whether patterns describe the element. The default for objects.'),
  context: contextSchema.optional(),
  preconditions: conditionsSchema.optional(),
  ...assertionFields,
  foreach: freeInCrd(z.lazy(() => z.array(forEachSchema))).optional(),
});

const celSchema = z.strictObject({
  generate: z.boolean().optional(),
  expressions: validationsSchema.optional(),
  paramKind: paramKindSchema.optional(),
  paramRef: paramRefSchema.optional(),
  auditAnnotations: auditAnnotationsSchema.optional(),
  variables: variablesSchema.optional(),
});

/** With the older spellings, which only a rule's own `failureAction` has lost. */
export const failureActionSchema = z.enum(['audit', 'enforce', 'Audit', 'Enforce']);

export const overrideSchema = z.strictObject({
  action: failureActionSchema.optional(),
  namespaces: z.array(z.string()).optional(),
  namespaceSelector: labelSelectorSchema.optional(),
});

export const validateSchema = z.strictObject({
  failureAction: z.enum(['Audit', 'Enforce']).optional().describe('Enforce refuses a request that fails the rule.'),
  failureActionOverrides: z.array(overrideSchema).optional().describe('Another action for some namespaces.'),
  allowExistingViolations: z.boolean().default(true).describe('Admit updates to an object that already failed.'),
  message: text,
  ...assertionFields,
  foreach: z.array(forEachSchema).optional(),
  podSecurity: podSecuritySchema.optional(),
  cel: celSchema.optional(),
  manifests: freeObject.optional(),
  assert: freeJson.optional(),
});

export type ValidateSpec = z.infer<typeof validateSchema>;
export type ClassicCelSpec = z.infer<typeof celSchema>;
export type FailureActionOverride = z.infer<typeof overrideSchema>;
