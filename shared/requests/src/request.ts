import { isJsonObject, type JsonObject } from '@reeve/json';
import * as z from 'zod';
import { PREFIXED_KINDS } from './policy-prefixes.ts';

/** The version of request bodies, and of the entries in Reeve's buckets. */
export const FORMAT = 1;

export const LANES = ['live', 'retry', 'bulk'] as const;
/** `live` is what a person just did, `bulk` is ticks and fan-outs, and `retry` is what has failed. Most urgent first. */
export type Lane = (typeof LANES)[number];

const name = z.string().min(1);
/** Empty for a CEL policy's one rule. */
const ruleName = z.string();
/** Milliseconds since the epoch, within what a `Date` can hold: printing any other throws. */
const time = z.number().min(0).max(8.64e15);

export const objectRefSchema = z.object({ apiVersion: name, kind: name, namespace: name.optional(), name });
export const policyRefSchema = z.object({
  kind: z.enum(PREFIXED_KINDS),
  namespace: name.optional(),
  name,
});

/** Data from an admitted object: in the clear, or encrypted when it may hold a Secret's values. */
export const envelopeSchema = z.union([
  z.object({ clear: z.custom<JsonObject>(isJsonObject) }),
  z.object({ sealed: z.string() }),
]);
export type Envelope = z.infer<typeof envelopeSchema>;

const failureSchema = z.object({
  /** Runs that have failed. A delivery count is never an attempt count. */
  attempts: z.int().positive(),
  dueAt: time,
  parked: z.boolean(),
  since: time,
  message: z.string(),
});
export type Failure = z.infer<typeof failureSchema>;

const requestSchema = z.object({
  format: z.literal(FORMAT),
  /** Follows the work through the logs, from webhook to write. */
  id: z.string().regex(/^[-\w]{1,64}$/),
  /** The ids of the latest requests that were merged into this one, so that each still leads to its writes. */
  merged: z.array(z.string()).optional(),
  createdAt: time,
  cause: z.enum(['CREATE', 'UPDATE', 'DELETE', 'CONNECT', 'sync', 'tick']),
  /** Set by a merge that took in an admitted creation or update, which the one `cause` that is left may not show. */
  coversEdit: z.literal(true).optional(),
  /** The version that the publisher saw. Without `uid`, it saw that the policy is gone. */
  policy: policyRefSchema.extend({ uid: name.optional(), generation: z.int().optional() }),
  trigger: objectRefSchema.extend({ uid: name.optional() }),
  /** The rules that the publisher found to apply. A state request also covers every rule that ran for this trigger before. */
  rules: z.array(ruleName),
  /** Admission comes before storage, so an admitted request runs only once its operation shows in the cluster. */
  confirm: z.object({ replacedVersion: z.string().optional() }).optional(),
  /** Makes it an event request: "this happened". Without it, it is a state request: "look at this trigger again". */
  event: z
    .object({
      subresource: z.string(),
      data: envelopeSchema,
      /** The parts of the admission request that `data` was cut to. What lies outside them is unknown, not absent. */
      paths: z.array(z.array(z.string())).optional(),
    })
    .optional(),
  /** Outputs that the reconciler sees, and that are not on record. An empty list says that it knows of no earlier run. */
  outputs: z.array(objectRefSchema).optional(),
  /**
   * What `rules` read of the trigger, from a list that began `at` this time and had the resourceVersion `version`. It can
   * stand in for a read at a first run.
   */
  listed: z
    .object({ at: time, version: z.string().optional(), trigger: z.custom<JsonObject>(isJsonObject) })
    .optional(),
  /** Rules that the reconciler saw go. Their outputs are kept, or meet the fate that each is annotated with. */
  retired: z.array(z.object({ rule: ruleName, keep: z.boolean() })).optional(),
  failure: failureSchema.optional(),
  /** Patches that an earlier attempt of this event applied, and that must not be applied twice. */
  applied: z.array(z.string()).optional(),
});
export type UpdateRequest = z.infer<typeof requestSchema>;

export class MalformedRequestError extends Error {}

/** Written by a later release. It is kept for a worker that can read it. */
export class NewerFormatError extends Error {}

export function parseRequest(text: string): UpdateRequest {
  let value: unknown;
  try {
    value = JSON.parse(text);
  } catch {
    // The parser's own message quotes the text, which may be anything.
    throw new MalformedRequestError('the body is not JSON');
  }
  const parsed = requestSchema.safeParse(value);
  if (parsed.success) return parsed.data;
  const newer = z.object({ format: z.int().gt(FORMAT) }).safeParse(value).data;
  if (newer) throw new NewerFormatError(`the body has format ${newer.format}, and this release reads format ${FORMAT}`);
  const problems = parsed.error.issues.map(({ path, message }) => `${path.join('.') || 'the body'}: ${message}`);
  throw new MalformedRequestError(problems.slice(0, 5).join('; '));
}
