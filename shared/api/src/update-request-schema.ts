import * as z from 'zod';
import { freeObject } from './free-json.ts';

const text = z.string().optional();
const texts = z.array(z.string()).optional();
const flag = z.boolean().optional();
const resourceSchema = z.object({ apiVersion: text, kind: text, namespace: text, name: text, uid: text });

export const updateRequestSpecSchema = z.object({
  requestType: z.enum(['mutate', 'generate', 'cel-generate', 'cel-mutate']).optional(),
  policy: z.string(),
  rule: z.string(),
  resource: resourceSchema.describe('The trigger.'),
  deleteDownstream: z.boolean(),
  synchronize: flag,
  ruleContext: z
    .array(
      z.object({
        rule: z.string(),
        trigger: resourceSchema,
        deleteDownstream: z.boolean(),
        synchronize: flag,
        cacheRestore: flag,
      }),
    )
    .optional(),
  context: z.object({
    userInfo: z
      .object({ roles: texts, clusterRoles: texts, synchronize: flag, userInfo: freeObject.optional() })
      .optional(),
    admissionRequestInfo: z.object({ operation: text, admissionRequest: freeObject.optional() }).optional(),
  }),
});

export const updateRequestStatusSchema = z.object({
  state: z.string(),
  message: text,
  retryCount: z.int().optional(),
  generatedResources: z.array(resourceSchema).optional(),
});

export type UpdateRequestSpec = z.infer<typeof updateRequestSpecSchema>;
export type UpdateRequestStatus = z.infer<typeof updateRequestStatusSchema>;
