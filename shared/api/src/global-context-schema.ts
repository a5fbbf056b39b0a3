import * as z from 'zod';
import { resourceSchema } from './cel/admission-schema.ts';
import { apiCallSchema } from './context-schema.ts';
import { policyStatusSchema } from './policy-schema.ts';

export const globalContextSpecSchema = z.strictObject({
  kubernetesResource: z
    .strictObject({
      group: z.string().optional(),
      version: z.string(),
      resource: z.string().describe('A plural, such as deployments.'),
      namespace: z.string().optional(),
    })
    .optional()
    .describe('Objects to keep a watch on.'),
  apiCall: apiCallSchema
    .omit({ jmesPath: true, default: true })
    .extend({
      refreshInterval: z.string().meta({ format: 'duration' }).default('10m'),
      retryLimit: z.int().min(1).default(3),
    })
    .optional()
    .describe('A call to repeat at each refreshInterval.'),
  projections: z
    .array(z.strictObject({ name: z.string(), jmesPath: z.string() }))
    .optional()
    .describe('Named views of the data.'),
});

export const globalContextStatusSchema = z.object({
  conditions: policyStatusSchema.shape.conditions,
  lastRefreshTime: z.string().meta({ format: 'date-time' }).optional(),
});

export const globalContextEntrySchema = resourceSchema(['GlobalContextEntry'], globalContextSpecSchema);

export type GlobalContextEntry = z.infer<typeof globalContextEntrySchema>;
export type GlobalContextStatus = z.infer<typeof globalContextStatusSchema>;
