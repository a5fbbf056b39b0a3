import * as z from 'zod';
import { objectRefSchema, policyRefSchema } from './request.ts';

export const transitionSchema = z.object({
  id: z.string(),
  at: z.iso.datetime(),
  /** How long ago the request was made. */
  ageMs: z.number().optional(),
  /** The state that the request's machine has entered, such as `Pending.queued` or `Failed.parked`. */
  state: z.string(),
  policy: policyRefSchema,
  trigger: objectRefSchema,
  cause: z.string(),
  worker: z.string(),
  /** In Completed: `done`, `moot` or `unconfirmed`. */
  outcome: z.string().optional(),
  /** In Completed and Failed: what the run wrote, up to a limit. */
  writes: z.array(z.object({ action: z.string(), rule: z.string(), object: objectRefSchema })).optional(),
  attempts: z.int().optional(),
  error: z.string().optional(),
  nextAttempt: z.iso.datetime().optional(),
});

/** What a worker announces on `reeve.transitions.POLICY.TRIGGER`. Nothing stores it. */
export type Transition = z.infer<typeof transitionSchema>;

/** `undefined` for anything else that was published there. */
export function parseTransition(text: string): Transition | undefined {
  try {
    return transitionSchema.parse(JSON.parse(text));
  } catch {
    return undefined;
  }
}
