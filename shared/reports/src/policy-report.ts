import {
  CLUSTER_POLICY_REPORT,
  CONSTRAINT_REPORT,
  kindKey,
  POLICY_REPORT,
  reportResultSchema,
  type KindRef,
  type KubeObject,
  type ObjectMeta,
  type ObjectRef,
} from '@reeve/api';
import * as z from 'zod';
import { digestOf, type Contents, type Entry } from './contents.ts';
import { findingSchema, keyOf, summaryOf, type Finding } from './report-result.ts';

/** The resource that a report is about. */
export type Subject = ObjectRef & { uid: string };

/** Policy Reporter, and people's selectors, know reports by this, under any install name. */
export const REPORT_LABELS = { 'app.kubernetes.io/managed-by': 'kyverno' };

export const PROVENANCE_ANNOTATION = 'reeve.io/results';
const FORMAT = 1;

const provenanceSchema = z.object({
  format: z.literal(FORMAT),
  /** The digest of the results that a scan gave. */
  scanned: z.string(),
  /** The keys of the others, each with the fingerprint of its rule's match. */
  heard: z.record(z.string(), z.string()),
});

/** Where a report's results came from. With it, the metadata alone tells whether the report needs writing. */
export type Provenance = z.infer<typeof provenanceSchema>;

export class LaterReportError extends Error {}

const formatSchema = z.object({ format: z.int() });
const storedResultSchema = findingSchema.extend({ timestamp: reportResultSchema.shape.timestamp });
const ownerSchema = z.object({ apiVersion: z.string(), kind: z.string(), name: z.string(), uid: z.string() });
const ownersSchema = z.tuple([ownerSchema]);

/** Events are too many and too brief, and a report about a report would have no end. */
const UNREPORTED = new Set([
  'Event',
  'Event.events.k8s.io',
  ...[POLICY_REPORT, CLUSTER_POLICY_REPORT, CONSTRAINT_REPORT].map(kindKey),
]);

export const canBeReported = (kind: KindRef): boolean => !UNREPORTED.has(kindKey(kind));

export function reportRefOf({ namespace, uid }: Subject): ObjectRef {
  return { ...(namespace ? POLICY_REPORT : CLUSTER_POLICY_REPORT), namespace, name: uid };
}

/** `undefined` for a report that is not named after the one resource that owns it. */
export function subjectOf({ name, namespace, ownerReferences }: ObjectMeta): Subject | undefined {
  const [owner] = ownersSchema.safeParse(ownerReferences).data ?? [];
  return owner && owner.uid === name ? { ...owner, namespace } : undefined;
}

export const isOwnerless = ({ ownerReferences }: ObjectMeta): boolean =>
  !Array.isArray(ownerReferences) || ownerReferences.length === 0;

/** The resource that a report's body names. */
export function scopeOf({ scope, metadata: { namespace } }: KubeObject): Subject | undefined {
  const resource = ownerSchema.safeParse(scope).data;
  return resource && { ...resource, namespace };
}

function annotationOf({ annotations }: ObjectMeta): unknown {
  try {
    return JSON.parse(annotations?.[PROVENANCE_ANNOTATION] ?? 'null');
  } catch {
    return undefined;
  }
}

/** `undefined` for a report that Kyverno wrote, or whose annotation cannot be read. */
export function provenanceOf(metadata: ObjectMeta): Provenance | undefined {
  return provenanceSchema.safeParse(annotationOf(metadata)).data;
}

/** Without a provenance, every result counts as heard, under a match that is not known. */
export function contentsOf({ metadata, results }: KubeObject): Contents {
  const format = formatSchema.safeParse(annotationOf(metadata)).data?.format ?? FORMAT;
  if (format > FORMAT)
    throw new LaterReportError(
      `the report ${metadata.name} has format ${format}, and this release reads format ${FORMAT}`,
    );
  const provenance = provenanceOf(metadata);
  const contents = new Map<string, Entry>();
  for (const stored of Array.isArray(results) ? results : []) {
    const parsed = storedResultSchema.safeParse(stored);
    if (!parsed.success) continue;
    const { timestamp: { seconds, nanos } = { seconds: 0, nanos: 0 }, ...finding } = parsed.data;
    const key = keyOf(finding);
    contents.set(key, {
      finding,
      at: seconds * 1000 + nanos / 1e6,
      heardUnder: provenance ? provenance.heard[key] : '',
    });
  }
  return contents;
}

function describe(contents: Contents): Provenance {
  const scanned: Finding[] = [];
  const heard: Provenance['heard'] = {};
  for (const [key, { finding, heardUnder }] of contents) {
    if (heardUnder === undefined) scanned.push(finding);
    else heard[key] = heardUnder;
  }
  return { format: FORMAT, scanned: digestOf(scanned), heard };
}

const rankOf = ({ finding: { policy, rule = '', source } }: Entry): string => `${policy}\0${rule}\0${source}`;

/** Results go by policy and rule, as in Kyverno. What others added to the `stored` metadata is kept. */
export function buildReport(subject: Subject, contents: Contents, stored: ObjectMeta = {}): KubeObject {
  const { namespace, name, ...kindOfReport } = reportRefOf(subject);
  const owner = { apiVersion: subject.apiVersion, kind: subject.kind, name: subject.name, uid: subject.uid };
  const results = [...contents.values()]
    .map((entry) => ({ entry, rank: rankOf(entry) }))
    .sort((a, b) => (a.rank < b.rank ? -1 : 1))
    .map(({ entry: { finding, at } }) => ({
      ...finding,
      timestamp: { seconds: Math.floor(at / 1000), nanos: Math.floor(at % 1000) * 1e6 },
    }));
  return {
    ...kindOfReport,
    metadata: {
      ...stored,
      managedFields: undefined,
      namespace,
      name,
      labels: { ...stored.labels, ...REPORT_LABELS },
      annotations: { ...stored.annotations, [PROVENANCE_ANNOTATION]: JSON.stringify(describe(contents)) },
      ownerReferences: [owner],
    },
    scope: { ...owner, namespace },
    summary: summaryOf(results),
    results,
  };
}
