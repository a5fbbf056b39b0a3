import type { AdmissionRequest } from '@reeve/api';
import type { Eventually } from '@reeve/engine';

/** The `response` of an AdmissionReview, but for its `uid`. */
export interface Answer {
  allowed: boolean;
  status?: { code: number; message: string };
  warnings?: string[];
  patchType?: 'JSONPatch';
  /** In base64. */
  patch?: string;
}

/** Lookups that are unanswered after `withinMs` are given up. */
export type Reviewer = (request: AdmissionRequest, withinMs: number) => Eventually<Answer>;

/** What answers on some path. */
export interface Endpoint {
  /** The path without what names policies. */
  label: string;
  mutating: boolean;
  review: Reviewer;
}

export function allow(warnings: string[] = []): Answer {
  return warnings.length > 0 ? { allowed: true, warnings } : { allowed: true };
}

export function deny(message: string, warnings?: string[]): Answer {
  return { allowed: false, status: { code: 400, message }, warnings };
}

/** A refusal that says nothing against the object. */
export function tryAgain(message: string): Answer {
  return { allowed: false, status: { code: 503, message } };
}
