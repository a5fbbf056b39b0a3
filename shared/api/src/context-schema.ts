import * as z from 'zod';
import { freeJson } from './free-json.ts';
import { registryCredentialsSchema } from './image-verification-schema.ts';

const text = z.string().optional();

export const apiCallSchema = z.strictObject({
  urlPath: text.describe('A path on the Kubernetes API server.'),
  method: z.enum(['GET', 'POST']).default('GET'),
  data: z.array(z.strictObject({ key: z.string(), value: freeJson })).optional(),
  service: z
    .strictObject({
      url: z.string(),
      caBundle: text,
      headers: z.array(z.strictObject({ key: z.string(), value: z.string() })).optional(),
    })
    .optional(),
  jmesPath: text,
  default: freeJson.optional(),
});

const imageRegistrySchema = z.strictObject({
  reference: z.string(),
  jmesPath: text,
  imageRegistryCredentials: registryCredentialsSchema.optional(),
});

const contextEntrySchema = z.strictObject({
  name: z.string(),
  variable: z.strictObject({ value: freeJson.optional(), jmesPath: text, default: freeJson.optional() }).optional(),
  configMap: z.strictObject({ name: z.string(), namespace: text }).optional(),
  apiCall: apiCallSchema.optional(),
  globalReference: z.strictObject({ name: z.string(), jmesPath: text }).optional(),
  imageRegistry: imageRegistrySchema.optional(),
});

export const contextSchema = z.array(contextEntrySchema).describe('Named values, each loaded when first used.');

export type ContextEntry = z.infer<typeof contextEntrySchema>;
