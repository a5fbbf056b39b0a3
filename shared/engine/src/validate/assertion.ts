import type { JsonObject } from '@reeve/json';
import { EvaluationError } from '../evaluation/evaluation-error.ts';
import type { Frame } from '../evaluation/frame.ts';
import type { Site } from '../evaluation/site.ts';
import type { Eventually } from '../lookups.ts';
import type { Verdict } from '../rule.ts';

/** What patterns describe: the object, or a loop's element. An object that is being deleted is not described. */
export type Subject = JsonObject | undefined;

/** A `pattern`, `anyPattern`, `deny` or `foreach`. `undefined` means that it has nothing to say. */
export type Assertion = (frame: Frame, subject: Subject) => Eventually<Verdict | undefined>;

/** Where an assertion stands in its rule. */
export interface Standing {
  ruleName: string;
  /** The rule's, which its loops share. */
  message: string;
  /** How many loops lie around it. */
  depth: number;
  site: Site;
  /** The place of the message. */
  messageSite: Site;
}

/** The verdict for an `EvaluationError`. Any other error is thrown on. */
export function faultOf(activity: string, error: unknown): Verdict {
  if (error instanceof EvaluationError) return { status: 'error', message: `${activity}: ${error.message}` };
  throw error;
}
