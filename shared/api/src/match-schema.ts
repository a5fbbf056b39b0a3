import * as z from 'zod';
import { labelSelectorSchema } from './label-selector.ts';

const operationSchema = z.enum(['CREATE', 'UPDATE', 'DELETE', 'CONNECT']);

const texts = z.array(z.string()).optional();

const resourceFilterSchema = z.strictObject({
  resources: z
    .strictObject({
      kinds: texts.describe('Each is [group/][version/]Kind[/subresource], and may hold wildcards.'),
      name: z.string().optional(),
      names: texts,
      namespaces: texts,
      annotations: z.record(z.string(), z.string()).optional(),
      selector: labelSelectorSchema.optional(),
      namespaceSelector: labelSelectorSchema.optional(),
      operations: z.array(operationSchema).optional(),
    })
    .optional(),
  subjects: z
    .array(
      z.strictObject({
        apiGroup: z.string().optional(),
        kind: z.string(),
        name: z.string(),
        namespace: z.string().optional(),
      }),
    )
    .optional(),
  roles: texts,
  clusterRoles: texts,
});

export const matchSchema = resourceFilterSchema.extend({
  any: z.array(resourceFilterSchema).optional().describe('Holds when one of these filters does.'),
  all: z.array(resourceFilterSchema).optional().describe('Holds when each of these filters does.'),
});

export type ResourceFilter = z.infer<typeof resourceFilterSchema>;
export type MatchSpec = z.infer<typeof matchSchema>;
