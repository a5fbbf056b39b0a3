import type { Constraint } from '@reeve/constraints';

export type Strength = Pick<Constraint, 'effect' | 'severity'> & { mode: string };

/** What an admission check does to an object that fails it. */
export const STRENGTHS = {
  deny: { effect: 'deny', severity: 'Critical', mode: 'blocking' },
  warn: { effect: 'warn', severity: 'Warning', mode: 'warning' },
  audit: { effect: 'audit', severity: 'Info', mode: 'audit' },
} as const satisfies Record<string, Strength>;

export const CHECK_HINT = 'Run reeve check on the manifest to see what it objects to, or ask for an exception.';

export function admissionTraits(
  engine: string,
  { effect, severity, mode }: Strength,
): Pick<Constraint, 'constraintType' | 'effect' | 'severity' | 'tags'> {
  return { constraintType: 'Admission', effect, severity, tags: [engine, 'admission', mode] };
}
