import * as z from 'zod';
import { freeObject } from '../free-json.ts';
import { policyStatusSchema } from '../policy-schema.ts';

const targetSchema = z.object({
  group: z.string().optional(),
  version: z.string(),
  resource: z.string(),
  kind: z.string(),
});

/** Every field that a kind of `policies.kyverno.io` has in its status. Each kind's CRD picks its own. */
export const celPolicyStatusSchema = z.object({
  conditionStatus: z
    .object({
      conditions: policyStatusSchema.shape.conditions,
      ready: z.boolean().optional(),
      message: z.string().optional(),
    })
    .optional(),
  autogen: z
    .object({
      configs: z.record(z.string(), z.object({ spec: freeObject, targets: z.array(targetSchema) })).optional(),
    })
    .optional()
    .describe('The policy as it is rewritten for Pod controllers.'),
  generated: z.boolean().optional().describe('Whether a native admission policy stands in for this one.'),
  lastExecutionTime: z.string().meta({ format: 'date-time' }).optional(),
});

export type CelPolicyStatus = z.infer<typeof celPolicyStatusSchema>;
export type AutogenTarget = z.infer<typeof targetSchema>;
