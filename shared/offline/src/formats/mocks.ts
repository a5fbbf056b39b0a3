import { compileExpression, JmespathError } from '@reeve/jmespath';
import type { Json } from '@reeve/json';
import * as z from 'zod';
import { readDocuments } from '../files/read.ts';
import { InputError } from '../input-error.ts';
import { anyObject, anyValue, fields, text } from './format.ts';

const isUnique = (keys: string[]): boolean => new Set(keys).size === keys.length;

const responseSchema = fields({
  url: z.url({ protocol: /^https?$/ }).optional(),
  urlPath: z.string().trim().startsWith('/').optional(),
  method: z
    .string()
    .trim()
    .toUpperCase()
    .pipe(z.enum(['GET', 'POST', '']))
    .default(''),
  response: fields({ statusCode: z.int().min(100).max(599).default(200), body: anyValue }),
})
  .refine(({ url, urlPath }) => !url !== !urlPath, 'exactly one of url and urlPath is required')
  .transform(({ url, urlPath, method, response }) => ({ address: url ?? urlPath ?? '', method, ...response }));

export const responsesSchema = z
  .array(responseSchema)
  .refine((all) => isUnique(all.map(({ method, address }) => `${method} ${address}`)), 'two entries are for one call')
  .default([]);

/** The answer to calls to a URL or an API path. With no `method`, to calls of any. */
export type MockResponse = z.output<typeof responseSchema>;

const globalEntrySchema = fields({
  name: text,
  data: anyValue.optional(),
  resources: z.array(anyObject).optional(),
  resourceFiles: z.array(text).optional(),
  fieldPath: text.optional(),
  projections: z.array(fields({ name: text, path: text })).default([]),
}).refine(
  ({ data, resources, resourceFiles }) => [data, resources, resourceFiles].filter((s) => s !== undefined).length === 1,
  'exactly one of data, resources and resourceFiles is required',
);

export const globalEntriesSchema = z
  .array(globalEntrySchema)
  .refine((all) => isUnique(all.map(({ name }) => name)), 'two entries have one name')
  .default([]);

/** Runs a JMESPath expression that a user wrote outside any policy. `origin` says where, for the error. */
export function search(expression: string, root: Json, origin: string): Json {
  try {
    return compileExpression(expression).evaluate(root, { now: Date.now, random: Math.random });
  } catch (error) {
    if (error instanceof JmespathError) throw new InputError(`${origin}: ${error.message}`, { cause: error });
    throw error;
  }
}

/** With projections, the data is an object that holds each under its name. */
export function globalEntryData(entry: z.output<typeof globalEntrySchema>, locate: (file: string) => string): Json {
  const { name, data, resources, resourceFiles = [], fieldPath, projections } = entry;
  const origin = `globalContextEntries ${name}`;
  const whole = data ?? resources ?? resourceFiles.map(locate).flatMap(readDocuments);
  const root = fieldPath ? search(fieldPath, whole, origin) : whole;
  if (projections.length === 0) return root;
  return Object.fromEntries(projections.map((each) => [each.name, search(each.path, root, origin)]));
}
