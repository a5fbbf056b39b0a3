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

/** A warning travels as a header, and the API server drops one that holds a control character, such as a line's end. */
function onOneLine(warning: string): string {
  return warning.replace(/\p{Cc}+/gu, ' ').trim();
}

export function allow(warnings: string[] = []): Answer {
  return warnings.length > 0 ? { allowed: true, warnings: warnings.map(onOneLine) } : { allowed: true };
}

export function deny(message: string, warnings?: string[]): Answer {
  return { allowed: false, status: { code: 400, message }, warnings: warnings?.map(onOneLine) };
}

/** A refusal that says nothing against the object. */
export function tryAgain(message: string): Answer {
  return { allowed: false, status: { code: 503, message } };
}
