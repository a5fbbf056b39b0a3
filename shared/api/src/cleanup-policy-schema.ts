import * as z from 'zod';
import { resourceSchema } from './cel/admission-schema.ts';
import { celPolicyStatusSchema } from './cel/status-schema.ts';
import { anyAllConditionsSchema } from './condition-schema.ts';
import { contextSchema } from './context-schema.ts';
import { matchSchema } from './match-schema.ts';
import { policyStatusSchema } from './policy-schema.ts';

const filters = matchSchema.pick({ any: true, all: true });

export const cleanupSpecSchema = z.strictObject({
  schedule: z.string().describe("When to run, in cron's notation and in UTC."),
  match: filters.describe('The objects that may be deleted.'),
  exclude: filters.optional().describe('The objects that are left alone all the same.'),
  context: contextSchema.optional(),
  conditions: anyAllConditionsSchema.optional().describe('What must hold of an object, which they read as target.'),
  deletionPropagationPolicy: z
    .enum(['Foreground', 'Background', 'Orphan'])
    .optional()
    .describe("What becomes of an object's dependents. Its kind decides if this is left out."),
});

export const cleanupStatusSchema = z.object({
  conditions: policyStatusSchema.shape.conditions,
  lastExecutionTime: celPolicyStatusSchema.shape.lastExecutionTime,
});

export const cleanupPolicySchema = resourceSchema(['ClusterCleanupPolicy', 'CleanupPolicy'], cleanupSpecSchema);

export type CleanupPolicy = z.infer<typeof cleanupPolicySchema>;
