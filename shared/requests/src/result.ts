import { createHash } from 'node:crypto';
import { kindKey, labelSelectorSchema } from '@reeve/api';
import * as z from 'zod';
import { envelopeSchema, FORMAT, objectRefSchema, policyRefSchema } from './request.ts';

const readSchema = objectRefSchema.partial({ name: true }).extend({
  /** Only for a list, which has no `name`. */
  selector: labelSelectorSchema.optional(),
  /** From `versionOfRead`, or `ANY_VERSION`. */
  version: z.string(),
});
export type Read = z.infer<typeof readSchema>;

const outputSchema = objectRefSchema.extend({
  uid: z.string(),
  resourceVersion: z.string(),
  created: z.boolean(),
  /** Of what was wanted and what the server made of it. Absent while another trigger owns the output. */
  digest: z.string().optional(),
});
export type RecordedOutput = z.infer<typeof outputSchema>;

const ruleResultSchema = z.object({
  rule: z.string(),
  outputs: z.array(outputSchema),
  reads: z.array(readSchema),
  /** The fields of the admission request that the rule used, for repairs to reuse, and the paths that were kept. */
  request: z.object({ at: z.number(), data: envelopeSchema, paths: z.array(z.array(z.string())) }).optional(),
  /** The time that the rule saw. It sees the same until something else calls for a write. */
  clock: z.number().optional(),
  /** The policy's version under which a patch that holds the time was applied. Ticks do not apply it again. */
  stamped: z.string().optional(),
});
export type RuleResult = z.infer<typeof ruleResultSchema>;

export const resultSchema = z.object({
  format: z.literal(FORMAT),
  policy: policyRefSchema,
  /** Without `uid`, the trigger is gone and some outputs outlive it. `seenAt` is a resourceVersion that it once had. */
  trigger: objectRefSchema.extend({ uid: z.string().optional(), seenAt: z.string().optional() }),
  rules: z.array(ruleResultSchema),
});
/** What the last run of one policy and trigger read and wrote. When any of it changes, the request is due again. */
export type Result = z.infer<typeof resultSchema>;

/** Stands for the objects that one lookup found. It is empty when there were none. */
export function versionOfRead(resourceVersions: readonly string[]): string {
  if (resourceVersions.length <= 1) return resourceVersions[0] ?? '';
  return createHash('sha256').update(resourceVersions.toSorted().join()).digest('base64url').slice(0, 22);
}

/** Marks a read that stands for many of its kind, so that a change to any object of the kind may matter. */
export const ANY_VERSION = '*';

/** One read for each kind, in place of more than can be kept. */
export function coarsen(reads: readonly Read[]): Read[] {
  const byKind = reads.map(({ apiVersion, kind }): [string, Read] => [
    kindKey({ apiVersion, kind }),
    { apiVersion, kind, version: ANY_VERSION },
  ]);
  return [...new Map(byKind).values()];
}
