import * as z from 'zod';
import { labelSelectorSchema } from '../label-selector.ts';

// The parts that Kubernetes' admission policies define, and that Kyverno's CEL kinds borrow.

const texts = z.array(z.string()).optional();

const namedExpressionSchema = z.strictObject({ name: z.string(), expression: z.string() });

export const matchConditionsSchema = z.array(namedExpressionSchema).describe('CEL expressions that must all be true.');

export const variablesSchema = z
  .array(namedExpressionSchema)
  .describe('CEL expressions, each evaluated when `variables.NAME` is first used. Each can use those before it.');

const resourceRuleSchema = z.strictObject({
  apiGroups: texts,
  apiVersions: texts,
  resources: texts.describe('Plurals such as pods or pods/exec. Either half may be *.'),
  resourceNames: texts,
  operations: z.array(z.enum(['CREATE', 'UPDATE', 'DELETE', 'CONNECT', '*'])).optional(),
  scope: z.enum(['Cluster', 'Namespaced', '*']).optional(),
});

export const matchResourcesSchema = z.strictObject({
  resourceRules: z.array(resourceRuleSchema).optional().describe('A request must fit one of these.'),
  excludeResourceRules: z.array(resourceRuleSchema).optional().describe('A request must fit none of these.'),
  namespaceSelector: labelSelectorSchema.optional(),
  objectSelector: labelSelectorSchema.optional(),
  matchPolicy: z.enum(['Exact', 'Equivalent']).optional(),
});

export const validationsSchema = z.array(
  z.strictObject({
    expression: z.string().describe('CEL that is true of an acceptable object.'),
    message: z.string().optional(),
    messageExpression: z.string().optional().describe('CEL that gives the message.'),
    reason: z.string().optional(),
  }),
);

export const auditAnnotationsSchema = z
  .array(z.strictObject({ key: z.string(), valueExpression: z.string() }))
  .describe("Values that CEL computes for the result's properties.");

export const validationActionsSchema = z
  .array(z.enum(['Deny', 'Audit', 'Warn']))
  .describe('What a violation does to the request.');

export const failurePolicySchema = z.enum(['Ignore', 'Fail']).describe('What an error does to the request.');

const expressionHolderSchema = z.strictObject({ expression: z.string().optional() });

export const mutationsSchema = z.array(
  z.strictObject({
    patchType: z.enum(['ApplyConfiguration', 'JSONPatch']),
    applyConfiguration: expressionHolderSchema.optional().describe('CEL that gives an Object to merge in.'),
    jsonPatch: expressionHolderSchema.optional().describe('CEL that gives a list of JSONPatch operations.'),
  }),
);

export const reinvocationPolicySchema = z
  .enum(['Never', 'IfNeeded'])
  .describe('Whether to run again after a later mutation has changed the object.');

export const paramKindSchema = z.strictObject({ apiVersion: z.string().optional(), kind: z.string().optional() });

export const paramRefSchema = z.strictObject({
  name: z.string().optional(),
  namespace: z.string().optional(),
  selector: labelSelectorSchema.optional(),
  parameterNotFoundAction: z.enum(['Allow', 'Deny']).optional(),
});

/** A whole object of one of `kinds`. Its status is not looked at, since another controller may have written it. */
export function resourceSchema<const TKind extends string, TSpec extends z.ZodType>(
  kinds: readonly TKind[],
  spec: TSpec,
): z.ZodType<{ apiVersion: string; kind: TKind; metadata: ResourceMeta; spec: z.output<TSpec> }> {
  const envelope = {
    apiVersion: z.string(),
    kind: z.enum(kinds),
    metadata: metaSchema,
    status: z.unknown().optional(),
  };
  return z.strictObject({ ...envelope, spec }) as z.ZodType as ReturnType<typeof resourceSchema<TKind, TSpec>>;
}

const metaSchema = z.object({
  name: z.string(),
  namespace: z.string().optional(),
  uid: z.string().optional(),
  generation: z.number().optional(),
  labels: z.record(z.string(), z.string()).optional(),
  annotations: z.record(z.string(), z.string()).optional(),
});

export type ResourceMeta = z.infer<typeof metaSchema>;
export type NamedExpression = z.infer<typeof namedExpressionSchema>;
export type ResourceRule = z.infer<typeof resourceRuleSchema>;
export type MatchResources = z.infer<typeof matchResourcesSchema>;
export type CelValidation = z.infer<typeof validationsSchema>[number];
export type AuditAnnotation = z.infer<typeof auditAnnotationsSchema>[number];
export type ValidationAction = z.infer<typeof validationActionsSchema>[number];
export type CelMutation = z.infer<typeof mutationsSchema>[number];
export type ParamKind = z.infer<typeof paramKindSchema>;
export type ParamRef = z.infer<typeof paramRefSchema>;
