import { CONSTRAINT_SEVERITIES, CONSTRAINT_TYPES } from '@reeve/constraints';
import * as z from 'zod';

export const MAX_BODY_MIB = 4;
export const MAX_MANIFEST_OBJECTS = 500;
export const MAX_ERROR_LENGTH = 65_536;

const namespace = z.string().min(1).max(253).describe('The namespace');
const workload = z.string().min(1).max(320).describe('A workload, as NAME or KIND/NAME');

export const queryQuestion = z.strictObject({
  namespace,
  workload: workload.optional(),
  labels: z.record(z.string(), z.string()).describe('Only what applies to a Pod with these labels').optional(),
  type: z.enum(CONSTRAINT_TYPES).optional(),
  severity: z.enum(CONSTRAINT_SEVERITIES).optional(),
});

export const explainQuestion = z.strictObject({
  namespace,
  errorMessage: z.string().max(MAX_ERROR_LENGTH).describe('The error, as it was printed').optional(),
  workload: workload.optional(),
});

export const checkQuestion = z.strictObject({
  manifest: z.string().describe('YAML or JSON. It may hold several documents'),
  namespace: namespace.describe('For the objects that name none; "default" if left out').optional(),
  propose: z.boolean().describe('Whether to look for patches that get refused objects admitted').optional(),
});

export const remediationQuestion = z.strictObject({
  namespace,
  name: z.string().min(1).max(1_000).describe("The constraint's name or uid"),
  workload: workload.optional(),
});

export const denialsQuestion = z.strictObject({ namespace });

export type QueryQuestion = z.infer<typeof queryQuestion>;
export type ExplainQuestion = z.infer<typeof explainQuestion>;
export type CheckQuestion = z.infer<typeof checkQuestion>;
export type RemediationQuestion = z.infer<typeof remediationQuestion>;

/** Reads `a=b,c=d`. `undefined` when it is not that. */
export function parseLabels(text: string): Record<string, string> | undefined {
  const pairs = text === '' ? [] : text.split(',').map((term) => term.trim().split('='));
  const isPair = (pair: string[]): pair is [string, string] => pair.length === 2 && /^[\w./-]+$/.test(pair[0] ?? '');
  return pairs.every(isPair) ? Object.fromEntries(pairs) : undefined;
}
