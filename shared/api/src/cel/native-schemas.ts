import * as z from 'zod';
import {
  auditAnnotationsSchema,
  failurePolicySchema,
  matchConditionsSchema,
  matchResourcesSchema,
  mutationsSchema,
  paramKindSchema,
  paramRefSchema,
  reinvocationPolicySchema,
  resourceSchema,
  validationActionsSchema,
  validationsSchema,
  variablesSchema,
} from './admission-schema.ts';

const policyFields = {
  paramKind: paramKindSchema.optional(),
  matchConstraints: matchResourcesSchema.optional(),
  matchConditions: matchConditionsSchema.optional(),
  variables: variablesSchema.optional(),
  failurePolicy: failurePolicySchema.optional(),
};

export const validatingAdmissionPolicySchema = resourceSchema(
  ['ValidatingAdmissionPolicy'],
  z.strictObject({
    ...policyFields,
    validations: validationsSchema.optional(),
    auditAnnotations: auditAnnotationsSchema.optional(),
  }),
);

export const mutatingAdmissionPolicySchema = resourceSchema(
  ['MutatingAdmissionPolicy'],
  z.strictObject({
    ...policyFields,
    mutations: mutationsSchema.optional(),
    reinvocationPolicy: reinvocationPolicySchema.optional(),
  }),
);

/** Both kinds of binding. Only a ValidatingAdmissionPolicy's has `validationActions`. */
export const policyBindingSchema = resourceSchema(
  ['ValidatingAdmissionPolicyBinding', 'MutatingAdmissionPolicyBinding'],
  z.strictObject({
    policyName: z.string(),
    paramRef: paramRefSchema.optional(),
    matchResources: matchResourcesSchema.optional(),
    validationActions: validationActionsSchema.optional(),
  }),
);

export type ValidatingAdmissionPolicy = z.infer<typeof validatingAdmissionPolicySchema>;
export type MutatingAdmissionPolicy = z.infer<typeof mutatingAdmissionPolicySchema>;
export type PolicyBinding = z.infer<typeof policyBindingSchema>;
