import * as z from 'zod';
import { FORMAT, objectRefSchema, policyRefSchema, type Failure, type UpdateRequest } from './request.ts';
import { requestKey } from './subjects.ts';

const failingRequestSchema = z.object({
  format: z.literal(FORMAT),
  state: z.enum(['backoff', 'parked']),
  id: z.string(),
  policy: policyRefSchema,
  trigger: objectRefSchema,
  error: z.string(),
  attempts: z.int(),
  since: z.iso.datetime(),
  nextAttempt: z.iso.datetime(),
  /** Where the request waits in the stream. */
  subject: z.string(),
  sequence: z.int(),
});

const unreadableMessageSchema = z.object({
  format: z.literal(FORMAT),
  state: z.literal('unreadable'),
  error: z.string(),
  since: z.iso.datetime(),
  subject: z.string(),
  sequence: z.int(),
  /** The message itself, once it has been taken out of the stream. */
  body: z.string().optional(),
});

export const failureEntrySchema = z.discriminatedUnion('state', [failingRequestSchema, unreadableMessageSchema]);
export type FailingRequest = z.infer<typeof failingRequestSchema>;
export type FailureEntry = z.infer<typeof failureEntrySchema>;

/** Where a message is in the stream. */
export type Position = { subject: string; sequence: number };

/** State requests merge, so they share one key. Each event has its own. */
export function failureKey(request: UpdateRequest): string {
  return `${requestKey(request)}.${request.event ? request.id : 'state'}`;
}

export function failureEntry(request: UpdateRequest, failure: Failure, at: Position): FailingRequest {
  const { uid: _uid, generation: _generation, ...policy } = request.policy;
  const { uid: _triggerUid, ...trigger } = request.trigger;
  return {
    format: FORMAT,
    state: failure.parked ? 'parked' : 'backoff',
    id: request.id,
    policy,
    trigger,
    error: failure.message,
    attempts: failure.attempts,
    since: new Date(failure.since).toISOString(),
    nextAttempt: new Date(failure.dueAt).toISOString(),
    ...at,
  };
}
