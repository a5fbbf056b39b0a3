import { CONSTRAINT_SEVERITIES, CONSTRAINT_TYPES, DETAIL_LEVELS, EFFECTS } from '@reeve/constraints';
import * as z from 'zod';

const text = z.string();
const count = z.number();

const step = z.object({
  type: z.enum(['manual', 'kubectl', 'annotation', 'yaml_patch', 'link']),
  description: text,
  command: text.optional(),
  patch: text.optional(),
  url: text.optional(),
  contact: text.optional(),
  requiresPrivilege: z.enum(['developer', 'namespace-admin', 'cluster-admin']),
});

/** As much of a `ShownConstraint` as clients use. */
const constraint = z.object({
  uid: text,
  name: text,
  namespace: text.optional(),
  constraintType: z.enum(CONSTRAINT_TYPES),
  effect: z.enum(EFFECTS),
  severity: z.enum(CONSTRAINT_SEVERITIES),
  detailLevel: z.enum(DETAIL_LEVELS),
  source: z.object({ apiVersion: text, kind: text, name: text.optional() }),
  summary: text,
  remediation: z.object({ summary: text, steps: z.array(step) }),
  affectedWorkloads: z.array(z.object({ kind: text, name: text, matchReason: text })),
  affectedWorkloadCount: count,
  metrics: z.record(text, z.object({ hard: text, used: text, unit: text, percentUsed: count })).optional(),
  ports: z.array(text).optional(),
  tags: z.array(text),
});

export const queryAnswer = z.object({
  namespace: text,
  detailLevel: z.enum(DETAIL_LEVELS),
  constraints: z.array(constraint),
  total: count,
});

const tally = { total: count, criticalCount: count, warningCount: count, infoCount: count };

export const statusAnswer = z.object({
  namespaceSummaries: z.array(z.object({ namespace: text, ...tally, topConstraint: text.optional() })),
  totalConstraints: count,
  totalCritical: count,
  totalWarning: count,
  totalInfo: count,
  namespaceCount: count,
});

const denial = z.object({
  at: z.iso.datetime(),
  operation: text,
  kind: text,
  name: text,
  /** The refused object's controller, as `KIND/NAME`. */
  owner: text.optional(),
  /** Without `message` where the constraint's name is hidden. */
  causes: z.array(z.object({ constraint: text, uid: text, message: text.optional() })),
});

export const denialsAnswer = z.object({ namespace: text, denials: z.array(denial) });

export const explainAnswer = z.object({
  errorMessage: text,
  explanation: text,
  confidence: z.enum(['high', 'medium', 'low']),
  basis: z.enum(['recorded-denial', 'event', 'named-in-error', 'evaluation', 'network', 'wording', 'none']),
  matchingConstraints: z.array(constraint),
  remediationSteps: z.array(step),
});

const patch = z.array(
  z.object({ op: z.enum(['add', 'replace', 'remove']), path: text, value: z.unknown().optional() }),
);
const verdict = z.enum(['admitted', 'blocked', 'unknown']);
const subject = { kind: text, name: text, namespace: text.optional() };

const finding = z.object({
  outcome: z.enum(['deny', 'unknown', 'warn', 'audit', 'mutate', 'excepted']),
  /** The kind and name of the object that it comes from. Neither is there when the API server itself is the cause. */
  kind: text.optional(),
  policy: text.optional(),
  rule: text.optional(),
  message: text,
  path: text.optional(),
  ofPods: z.boolean().optional(),
  exceptions: z.array(text).optional(),
});

const checkedObject = z.object({
  ...subject,
  operation: z.enum(['CREATE', 'UPDATE']),
  verdict,
  findings: z.array(finding),
  /** What policies would change in it, and in its Pods. Values that the caller may not learn are left out. */
  mutations: patch,
  podMutations: patch,
  quota: z.array(
    z.object({
      quota: text,
      resource: text,
      hard: text,
      used: text,
      requested: text,
      remaining: text,
      fits: z.boolean(),
    }),
  ),
  /** Evaluated again with it, the object is refused by `remaining` rules and limits, which found `uncured` before. */
  proposal: z.object({ patch, remaining: count, uncured: z.array(finding) }).optional(),
});

export const checkAnswer = z.object({
  wouldBlock: z.boolean(),
  verdict,
  blockingConstraints: z.array(constraint),
  warnings: z.array(text),
  /** The first object. */
  manifest: z.object(subject),
  objects: z.array(checkedObject),
});

export const remediationAnswer = z.object({ constraint, summary: text, steps: z.array(step) });

export type AnsweredConstraint = z.infer<typeof constraint>;
export type AnsweredStep = z.infer<typeof step>;
export type AnsweredDenial = z.infer<typeof denial>;
export type AnsweredFinding = z.infer<typeof finding>;
export type CheckedObject = z.infer<typeof checkedObject>;
export type QueryAnswer = z.infer<typeof queryAnswer>;
export type StatusAnswer = z.infer<typeof statusAnswer>;
export type DenialsAnswer = z.infer<typeof denialsAnswer>;
export type ExplainAnswer = z.infer<typeof explainAnswer>;
export type CheckAnswer = z.infer<typeof checkAnswer>;
export type RemediationAnswer = z.infer<typeof remediationAnswer>;

export function tallyOf(
  constraints: readonly Pick<AnsweredConstraint, 'severity'>[],
): Record<keyof typeof tally, number> {
  const having = (wanted: string): number => constraints.filter(({ severity }) => severity === wanted).length;
  return {
    total: constraints.length,
    criticalCount: having('Critical'),
    warningCount: having('Warning'),
    infoCount: having('Info'),
  };
}
