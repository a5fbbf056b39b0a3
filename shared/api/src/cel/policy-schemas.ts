import * as z from 'zod';
import { registryCredentialsSchema } from '../image-verification-schema.ts';
import {
  auditAnnotationsSchema,
  failurePolicySchema,
  matchConditionsSchema,
  matchResourcesSchema,
  mutationsSchema,
  reinvocationPolicySchema,
  resourceSchema,
  validationActionsSchema,
  validationsSchema,
  variablesSchema,
} from './admission-schema.ts';
import { celAttestationSchema, celAttestorSchema } from './attestor-schema.ts';

const off = z.strictObject({ enabled: z.boolean().default(false) }).optional();
const on = z.strictObject({ enabled: z.boolean().default(true) }).optional();
const nativeGeneration = z.strictObject({ enabled: z.boolean().optional() }).optional();

const admission = on.describe('Whether the policy sees admission requests.');
const background = on.describe('Whether the policy takes part in background scans.');
const mode = z.string().optional().describe('Kubernetes, or JSON for payloads that are not Kubernetes objects.');
const skipBackgroundRequests = z.boolean().default(true).describe("Ignore the background controller's own writes.");
const useServerSideApply = z.boolean().optional().describe('Write with server-side apply.');

const podControllers = z
  .strictObject({ controllers: z.array(z.string()).optional() })
  .optional()
  .describe('The controllers, by plural, whose Pod templates a policy for Pods also covers.');

const commonFields = {
  matchConstraints: matchResourcesSchema.optional().describe('The resources that the policy is about.'),
  variables: variablesSchema.optional(),
};

const admissionFields = {
  ...commonFields,
  matchConditions: matchConditionsSchema.optional(),
  auditAnnotations: auditAnnotationsSchema.optional(),
  webhookConfiguration: z.strictObject({ timeoutSeconds: z.int32().optional() }).optional(),
};

export const validatingSpecSchema = z.strictObject({
  ...admissionFields,
  validations: validationsSchema.optional(),
  validationActions: validationActionsSchema.optional(),
  failurePolicy: failurePolicySchema.optional(),
  autogen: z.strictObject({ podControllers, validatingAdmissionPolicy: nativeGeneration }).optional(),
  evaluation: z.strictObject({ mode, admission, background }).optional(),
});

export const mutatingSpecSchema = z.strictObject({
  ...admissionFields,
  mutations: mutationsSchema.optional(),
  targetMatchConstraints: matchResourcesSchema
    .extend({ expression: z.string().optional().describe('CEL that gives the targets.') })
    .optional()
    .describe('Existing objects to patch, instead of the trigger.'),
  targetMatchConditions: matchConditionsSchema.optional(),
  failurePolicy: failurePolicySchema.optional(),
  reinvocationPolicy: reinvocationPolicySchema.optional(),
  autogen: z.strictObject({ podControllers, mutatingAdmissionPolicy: nativeGeneration }).optional(),
  evaluation: z
    .strictObject({
      mode,
      admission,
      background,
      mutateExisting: off.describe('Also patch objects that exist already.'),
      skipBackgroundRequests,
      useServerSideApply,
    })
    .optional(),
});

const generationSchema = z.strictObject({
  expression: z.string().optional().describe('CEL that calls generator.Apply.'),
  template: z
    .strictObject({ value: z.string(), interpolate: z.enum(['none', 'cel']).default('none') })
    .optional()
    .describe('The objects to make, as YAML.'),
});

export const generatingSpecSchema = z.strictObject({
  ...admissionFields,
  generate: z.array(generationSchema),
  useServerSideApply,
  evaluation: z
    .strictObject({
      admission,
      generateExisting: off.describe('Also run for triggers that are older than the policy.'),
      synchronize: off.describe('Keep the outputs in step with the policy, its trigger and its sources.'),
      orphanDownstreamOnPolicyDelete: off.describe('Whether synchronised outputs stay when the policy goes.'),
      skipBackgroundRequests,
    })
    .optional(),
});

export const deletingSpecSchema = z.strictObject({
  ...commonFields,
  schedule: z.string().describe("When to look for objects to delete, in cron's notation."),
  conditions: matchConditionsSchema.optional(),
  deletionPropagationPolicy: z.enum(['Foreground', 'Background', 'Orphan']).optional(),
});

export const imageValidatingSpecSchema = z.strictObject({
  ...admissionFields,
  matchImageReferences: z
    .array(z.strictObject({ glob: z.string().optional(), expression: z.string().optional() }))
    .optional()
    .describe('The images that the policy is about. All of them, if left out.'),
  images: z
    .array(z.strictObject({ name: z.string(), expression: z.string() }))
    .optional()
    .describe('CEL that gives lists of images, besides those of containers.'),
  attestors: z.array(celAttestorSchema).optional(),
  attestations: z.array(celAttestationSchema).optional(),
  credentials: registryCredentialsSchema.optional(),
  validationConfigurations: z
    .strictObject({
      mutateDigest: z.boolean().default(true).describe('Add the digest to an image that is named by tag.'),
      verifyDigest: z.boolean().default(true).describe('Refuse an image that has no digest.'),
      required: z.boolean().default(true).describe('Refuse an image that no validation has verified.'),
    })
    .optional(),
  validations: validationsSchema,
  validationActions: validationActionsSchema.optional(),
  failurePolicy: failurePolicySchema.optional(),
  autogen: z.strictObject({ podControllers }).optional(),
  evaluation: z.strictObject({ mode, admission, background }).optional(),
});

export const celExceptionSpecSchema = z.strictObject({
  policyRefs: z.array(z.strictObject({ name: z.string(), kind: z.string() })).describe('The policies to relax.'),
  matchConditions: matchConditionsSchema.optional(),
  images: z.array(z.string()).optional().describe('What the policy reads as exceptions.allowedImages.'),
  allowedValues: z.array(z.string()).optional().describe('What the policy reads as exceptions.allowedValues.'),
  reportResult: z.enum(['skip', 'pass']).default('skip').describe('The result of a policy that is not run.'),
  expiresAt: z.string().meta({ format: 'date-time' }).optional().describe('After this time, it has no effect.'),
  properties: z.record(z.string(), z.string()).optional().describe('Notes for people, such as a reason.'),
  evaluationMode: z.string().optional(),
});

export const validatingPolicySchema = resourceSchema(
  ['ValidatingPolicy', 'NamespacedValidatingPolicy'],
  validatingSpecSchema,
);
export const mutatingPolicySchema = resourceSchema(['MutatingPolicy', 'NamespacedMutatingPolicy'], mutatingSpecSchema);
export const generatingPolicySchema = resourceSchema(
  ['GeneratingPolicy', 'NamespacedGeneratingPolicy'],
  generatingSpecSchema,
);
export const deletingPolicySchema = resourceSchema(['DeletingPolicy', 'NamespacedDeletingPolicy'], deletingSpecSchema);
export const imageValidatingPolicySchema = resourceSchema(
  ['ImageValidatingPolicy', 'NamespacedImageValidatingPolicy'],
  imageValidatingSpecSchema,
);
export const celExceptionSchema = resourceSchema(['PolicyException'], celExceptionSpecSchema);

export type ValidatingPolicy = z.infer<typeof validatingPolicySchema>;
export type MutatingPolicy = z.infer<typeof mutatingPolicySchema>;
export type GeneratingPolicy = z.infer<typeof generatingPolicySchema>;
export type DeletingPolicy = z.infer<typeof deletingPolicySchema>;
export type ImageValidatingPolicy = z.infer<typeof imageValidatingPolicySchema>;
export type CelException = z.infer<typeof celExceptionSchema>;
