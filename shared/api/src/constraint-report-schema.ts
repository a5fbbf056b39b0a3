import * as z from 'zod';
import { CONSTRAINT_SEVERITIES, DETAIL_LEVELS, REEVE_GROUP } from './constraint-schemas.ts';

export const CONSTRAINT_REPORT = {
  apiVersion: `${REEVE_GROUP}/v1alpha1`,
  kind: 'ConstraintReport',
  plural: 'constraintreports',
};
/** Each namespace has one. */
export const CONSTRAINT_REPORT_NAME = 'constraints';

const severity = z.enum(CONSTRAINT_SEVERITIES);
const time = z.iso.datetime();
const text = z.string().optional();

const stepSchema = z.object({
  type: z.string(),
  description: z.string(),
  command: text,
  patch: text,
  template: text,
  url: text,
  contact: text,
  requiresPrivilege: z.string(),
});

const entrySchema = z.object({
  name: z.string(),
  type: z.string(),
  severity,
  affectedWorkloads: z.array(z.string()).describe('As KIND/NAME.'),
  message: z.string(),
  source: z.string().describe('The kind of object that it comes from.'),
  lastSeen: time,
});

const recordSchema = z.object({
  uid: z.string(),
  name: z.string(),
  constraintType: z.string(),
  severity,
  effect: z.string(),
  sourceRef: z.object({ apiVersion: z.string(), kind: z.string(), name: text, namespace: text }),
  affectedWorkloads: z.array(z.object({ kind: z.string(), name: z.string(), matchReason: z.string() })),
  affectedWorkloadCount: z.int().describe('With those that the list leaves out.'),
  remediation: z.object({ summary: z.string(), steps: z.array(stepSchema) }),
  metrics: z
    .record(z.string(), z.object({ hard: z.string(), used: z.string(), unit: z.string(), percentUsed: z.number() }))
    .describe("A quota's figures, by resource.")
    .optional(),
  tags: z.array(z.string()),
  lastObserved: time,
});

export const constraintReportStatusSchema = z.object({
  constraintCount: z.int().describe('With those that the lists leave out.'),
  criticalCount: z.int(),
  warningCount: z.int(),
  infoCount: z.int(),
  lastUpdated: time.describe('When the report last changed, as are its other times.'),
  constraints: z.array(entrySchema).describe('For people, worst first.'),
  machineReadable: z.object({
    schemaVersion: z.string(),
    generatedAt: time,
    detailLevel: z.enum(DETAIL_LEVELS),
    tags: z.array(z.string()),
    constraints: z.array(recordSchema),
  }),
});
export type ConstraintReportStatus = z.infer<typeof constraintReportStatusSchema>;
