import * as z from 'zod';
import { labelSelectorSchema } from './label-selector.ts';

export const RESULT_STATUSES = ['pass', 'fail', 'warn', 'error', 'skip'] as const;
export const SEVERITIES = ['critical', 'high', 'medium', 'low', 'info'] as const;

export const REPORT_GROUP = 'wgpolicyk8s.io';
export const POLICY_REPORT = { apiVersion: `${REPORT_GROUP}/v1alpha2`, kind: 'PolicyReport' };
export const CLUSTER_POLICY_REPORT = { ...POLICY_REPORT, kind: 'ClusterPolicyReport' };

const text = z.string().optional();
const count = z.int().optional();
const referenceSchema = z.object({
  apiVersion: text,
  kind: text,
  namespace: text,
  name: text,
  uid: text,
  resourceVersion: text,
  fieldPath: text,
});

export const reportResultSchema = z.object({
  source: text.describe('The engine, or the kind of policy.'),
  policy: z.string().describe('NAMESPACE/NAME for a namespaced policy.'),
  rule: text,
  result: z.enum(RESULT_STATUSES).optional(),
  message: text,
  scored: z.boolean().optional(),
  category: text,
  severity: z.enum(SEVERITIES).optional(),
  properties: z.record(z.string(), z.string()).optional(),
  timestamp: z.object({ seconds: z.int(), nanos: z.int() }).optional(),
  resources: z.array(referenceSchema).optional(),
  resourceSelector: labelSelectorSchema.optional(),
});

/** All but the metadata. Other tools write these kinds too, so it has fields that Reeve leaves empty. */
export const policyReportSchema = z.object({
  scope: referenceSchema.optional().describe('The resource that the results are about.'),
  scopeSelector: labelSelectorSchema.optional(),
  summary: z.object({ pass: count, fail: count, warn: count, error: count, skip: count }).optional(),
  results: z.array(reportResultSchema).optional(),
});
