import { findingSchema } from '@reeve/reports';
import * as z from 'zod';

export const FORMAT = 1;

const optionalText = z.string().optional();

const noticeSchema = z.object({
  /** A mutating webhook sees a new object before it has a UID, and with `generateName` before it has a name. */
  subject: z.object({
    apiVersion: z.string(),
    kind: z.string(),
    namespace: optionalText,
    name: z.string(),
    uid: optionalText,
  }),
  /** Milliseconds since the epoch. */
  at: z.number(),
  /** Admission comes before storage. This is what will show that the operation took place. */
  awaits: z
    .object({
      /** For an UPDATE, the resourceVersion that it replaces. */
      replacedVersion: optionalText,
      generation: z.number().optional(),
      labels: z.record(z.string(), z.string()).optional(),
      generateName: optionalText,
    })
    .optional(),
});

const versionSchema = z.object({ uid: z.string(), generation: z.int(), matchFingerprint: z.string() });
const sentFindingSchema = findingSchema.extend({ from: versionSchema.optional() });

/** The sender and the reports service each watch the policies, and either may be ahead. */
export type PolicyVersion = z.infer<typeof versionSchema>;
export type SentFinding = z.infer<typeof sentFindingSchema>;

/** What rules said of one resource at one time. */
export type Notice = z.infer<typeof noticeSchema> & { findings: SentFinding[] };

const batchSchema = z.object({
  findings: z.array(sentFindingSchema),
  notices: z.array(noticeSchema.extend({ findings: z.array(z.int()) })),
});

/** A later release wrote it, and may yet read it. */
export class LaterBatchError extends Error {}

/** Most resources get the same findings, so a batch holds each finding once, and its notices refer to them by place. */
export function encodeBatch(notices: readonly Notice[]): string {
  const places = new Map<SentFinding, number>();
  const placeOf = (finding: SentFinding): number => places.get(finding) ?? places.set(finding, places.size).size - 1;
  const referring = notices.map((notice) => ({ ...notice, findings: notice.findings.map(placeOf) }));
  return JSON.stringify({ format: FORMAT, findings: [...places.keys()], notices: referring });
}

export function decodeBatch(text: string): Notice[] {
  const value: unknown = JSON.parse(text);
  const { format } = z.object({ format: z.int() }).parse(value);
  if (format > FORMAT) throw new LaterBatchError(`it has format ${format}, and this release reads format ${FORMAT}`);
  const { findings, notices } = batchSchema.parse(value);
  return notices.map((notice) => ({ ...notice, findings: notice.findings.flatMap((place) => findings[place] ?? []) }));
}
