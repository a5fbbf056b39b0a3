import * as z from 'zod';
import { matchConditionsSchema } from './cel/admission-schema.ts';
import { freeObject } from './free-json.ts';
import { ruleSchema } from './rule-schema.ts';
import { failureActionSchema, overrideSchema } from './validate-schema.ts';

const flag = z.boolean().optional();
const failurePolicy = z.enum(['Ignore', 'Fail']).optional();

export const policySpecSchema = z.strictObject({
  rules: z.array(ruleSchema).optional(),
  admission: z.boolean().default(true).describe('Whether the rules see admission requests.'),
  background: z.boolean().default(true).describe('Whether the rules may run without a request.'),
  applyRules: z.enum(['All', 'One']).optional().describe('One stops at the first rule that applies.'),
  emitWarning: z.boolean().default(false),
  failurePolicy,
  generateExisting: flag.describe("The default for each generate rule's field of this name."),
  generateExistingOnPolicyUpdate: flag,
  mutateExistingOnPolicyUpdate: flag.describe("The default for each mutate rule's field of this name."),
  schemaValidation: flag,
  useServerSideApply: flag.describe('Write generated objects with server-side apply.'),
  validationFailureAction: failureActionSchema.default('Audit'),
  validationFailureActionOverrides: z.array(overrideSchema).optional(),
  webhookConfiguration: z
    .strictObject({
      failurePolicy,
      timeoutSeconds: z.int32().optional(),
      matchConditions: matchConditionsSchema.optional(),
    })
    .optional(),
  webhookTimeoutSeconds: z.int32().optional(),
});

export const policyStatusSchema = z.object({
  conditions: z
    .array(
      z.object({
        type: z.string().max(316),
        status: z.enum(['True', 'False', 'Unknown']),
        reason: z.string().max(1024),
        message: z.string().max(32768),
        lastTransitionTime: z.string().meta({ format: 'date-time' }),
        observedGeneration: z.int().min(0).optional(),
      }),
    )
    .optional(),
  ready: flag,
  autogen: z.object({ rules: z.array(freeObject).optional() }).optional(),
  rulecount: z.object({ validate: z.int(), mutate: z.int(), generate: z.int(), verifyimages: z.int() }).optional(),
  validatingadmissionpolicy: z.object({ generated: z.boolean(), message: z.string() }).optional(),
});

/** A ClusterPolicy or Policy. One schema serves both versions, since v2beta1 is v1 without its older spellings. */
export const policySchema = z.strictObject({
  apiVersion: z.enum(['kyverno.io/v1', 'kyverno.io/v2beta1']),
  kind: z.enum(['ClusterPolicy', 'Policy']),
  metadata: z.object({
    name: z.string(),
    namespace: z.string().optional(),
    uid: z.string().optional(),
    generation: z.number().optional(),
    annotations: z.record(z.string(), z.string()).optional(),
  }),
  spec: policySpecSchema,
  // Whatever another controller left here must not get a policy refused.
  status: z.unknown().optional(),
});

export type ClassicPolicy = z.infer<typeof policySchema>;
export type PolicySpec = z.infer<typeof policySpecSchema>;
export type PolicyStatus = z.infer<typeof policyStatusSchema>;
