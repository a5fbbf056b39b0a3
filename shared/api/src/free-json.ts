import type { Json } from '@reeve/json';
import * as z from 'zod';

/** Any JSON, passed through without a copy. The CRD keeps it whole. */
export const freeJson = z.custom<Json>((value) => value !== undefined, 'a value is required');

/** As in any `JsonObject`, a member that is `undefined` counts as left out. */
export const freeObject = z.record(z.string(), freeJson.optional());

/** Checked by Reeve, but free in the CRD: a structural schema can express neither a union nor recursion. */
export function freeInCrd<T>(schema: z.ZodType<T>): z.ZodType<T> {
  return z.unknown().pipe(schema);
}
