import * as z from 'zod';
import { anyAllConditionsSchema } from './condition-schema.ts';
import { matchSchema } from './match-schema.ts';
import { podSecurityExclusionSchema } from './pod-security-schema.ts';

export const exceptionSpecSchema = z.strictObject({
  exceptions: z.array(
    z.strictObject({
      policyName: z.string().describe("A ClusterPolicy's name, or a Policy's as namespace/name."),
      ruleNames: z.array(z.string()).describe('Each may hold wildcards.'),
    }),
  ),
  match: matchSchema.pick({ any: true, all: true }).describe('The resources that are excused.'),
  conditions: anyAllConditionsSchema.optional(),
  podSecurity: z.array(podSecurityExclusionSchema).optional().describe('Waive these controls, and not the whole rule.'),
  background: z.boolean().optional().describe('Whether background scans honour it. They do by default.'),
});

/** A PolicyException for ClusterPolicies and Policies. */
export const exceptionSchema = z.strictObject({
  apiVersion: z.enum(['kyverno.io/v2', 'kyverno.io/v2beta1']),
  kind: z.literal('PolicyException'),
  metadata: z.object({ name: z.string(), namespace: z.string().optional() }),
  spec: exceptionSpecSchema,
});

export type ExceptionSpec = z.infer<typeof exceptionSpecSchema>;
