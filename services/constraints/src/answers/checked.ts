import { Refusal } from '@reeve/callers';
import type * as z from 'zod';

function describeIssue(issue: z.core.$ZodIssue): string {
  const name = issue.path.join('.');
  if (issue.code === 'unrecognized_keys') return issue.keys.map((key) => `there is no parameter ${key}`).join('; ');
  if (name === '') return issue.code === 'invalid_type' ? 'the body must be a JSON object' : issue.message;
  return issue.input === undefined ? `the parameter ${name} is required` : `${name}: ${issue.message}`;
}

/** A request's parameters as a question. Throws a `Refusal` that names each one that is missing, unknown or wrong. */
export function checked<T>(schema: z.ZodType<T>, parameters: unknown): T {
  const parsed = schema.safeParse(parameters, { reportInput: true });
  if (parsed.success) return parsed.data;
  throw new Refusal(400, parsed.error.issues.map(describeIssue).join('; '));
}
