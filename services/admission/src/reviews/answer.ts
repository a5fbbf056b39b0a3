import type { AdmissionRequest } from '@reeve/api';

/** The `response` of an AdmissionReview, but for its `uid`. */
export interface Answer {
  allowed: boolean;
  status?: { code: number; message: string };
  warnings?: string[];
}

export type Reviewer = (request: AdmissionRequest) => Promise<Answer>;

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
