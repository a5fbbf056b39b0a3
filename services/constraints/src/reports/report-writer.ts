import { createHash } from 'node:crypto';
import { CONSTRAINT_REPORT, CONSTRAINT_REPORT_NAME, REEVE_GROUP, type KubeObject, type ObjectMeta } from '@reeve/api';
import type { ConstraintIndex, View } from '@reeve/constraints';
import { canonicalJson } from '@reeve/json';
import { isNamespaceGoing, isNewerVersion, Mirror, type KubeClient, type Query } from '@reeve/kube';
import { reportStatus } from './report-status.ts';

export interface ReportSources {
  kube: Pick<KubeClient, 'create' | 'update'>;
  index: Pick<ConstraintIndex, 'inNamespace' | 'hasNamespace'>;
  audienceOf(namespace: string): View;
  /** These get a report only if they have constraints of their own. */
  systemNamespaces: readonly string[];
}

const { apiVersion, kind } = CONSTRAINT_REPORT;
export const REPORTS: Query = { apiVersion, kind, name: CONSTRAINT_REPORT_NAME, metadataOnly: true };

/** A digest of the contents, and the generation that has them. An edit by somebody else moves the generation. */
const DIGEST_ANNOTATION = `${REEVE_GROUP}/digest`;
const ANY_TIME = new Date(0).toISOString();

type Stored = Pick<ObjectMeta, 'resourceVersion' | 'generation' | 'labels' | 'annotations'>;

function digestIn({ annotations, generation }: Stored): string | undefined {
  const [digest, written] = annotations?.[DIGEST_ANNOTATION]?.split('/') ?? [];
  return Number(written) === generation ? digest : undefined;
}

/** Brings one namespace's report up to date. It knows the stored ones by their metadata, so a new leader rewrites none that is right. */
export class ReportWriter {
  /** To be fed by a watch on `REPORTS`. */
  readonly stored: Mirror<Stored>;
  readonly #sources: ReportSources;

  /** `onDisturbed` is told of a report that somebody else has edited or deleted. */
  constructor(sources: ReportSources, events: { onListed(): void; onDisturbed(namespace: string): void }) {
    this.#sources = sources;
    this.stored = new Mirror<Stored>({
      project: ({ metadata: { resourceVersion = '', generation, labels, annotations } }, previous) =>
        previous && !isNewerVersion(resourceVersion, previous.resourceVersion ?? '')
          ? previous
          : { resourceVersion, generation, labels, annotations },
      onChange(key, current) {
        if (!current || !digestIn(current)) events.onDisturbed(key.slice(0, key.indexOf('/')));
      },
      onListed: () => events.onListed(),
    });
  }

  /** Resolves with the size in bytes of the contents that it sent: 0 when it made no request. */
  async refresh(namespace: string): Promise<number> {
    const { index, kube, systemNamespaces } = this.#sources;
    if (!index.hasNamespace(namespace)) return 0;
    const constraints = index.inNamespace(namespace);
    const stored = this.stored.get({ namespace, name: CONSTRAINT_REPORT_NAME });
    const isWanted = constraints.some((each) => each.namespace === namespace || !systemNamespaces.includes(namespace));
    if (!stored && !isWanted) return 0;
    const view = this.#sources.audienceOf(namespace);
    const shown = await view.show(constraints);
    const timeless = canonicalJson(reportStatus(shown, view.level, ANY_TIME));
    const digest = createHash('sha256').update(timeless).digest('hex').slice(0, 32);
    if (stored && digestIn(stored) === digest) return 0;
    const report: KubeObject = {
      apiVersion,
      kind,
      metadata: {
        ...stored,
        namespace,
        name: CONSTRAINT_REPORT_NAME,
        annotations: { ...stored?.annotations, [DIGEST_ANNOTATION]: `${digest}/${(stored?.generation ?? 0) + 1}` },
      },
      status: reportStatus(shown, view.level, new Date().toISOString()),
    };
    try {
      this.stored.put(await (stored ? kube.update(report) : kube.create(report)));
    } catch (error) {
      if (!isNamespaceGoing(error)) throw error;
    }
    return Buffer.byteLength(timeless);
  }
}
