import { CLUSTER_POLICY_REPORT, POLICY_REPORT, refOf, type KubeObject, type ObjectRef } from '@reeve/api';
import { jsonEquals } from '@reeve/json';
import { isNewerVersion, Mirror, type Query } from '@reeve/kube';
import {
  isOwnerless,
  provenanceOf,
  REPORT_LABELS,
  reportRefOf,
  subjectOf,
  type Provenance,
  type Subject,
} from '@reeve/reports';

/** What a report's metadata says. */
export interface KnownReport {
  /** Absent when the report is not about one resource. */
  subject: Subject | undefined;
  /** The report itself, if it is Reeve's and has no owner, as after a delete that orphans dependents. */
  orphan: ObjectRef | undefined;
  /** Absent when Reeve did not write the results that it has now. */
  provenance: Provenance | undefined;
  resourceVersion: string;
  generation: number;
}

export interface ReportListener {
  onSeen(report: KnownReport): void;
  /** Somebody else has deleted the report, or edited its results. */
  onDisturbed(subject: Subject): void;
}

function toKnownReport(report: KubeObject, previous: KnownReport | undefined): KnownReport {
  const { metadata } = report;
  const { resourceVersion = '', generation = 0 } = metadata;
  if (previous && !isNewerVersion(resourceVersion, previous.resourceVersion)) return previous;
  const provenance = provenanceOf(metadata);
  const orphan = provenance && isOwnerless(metadata) ? refOf(report) : undefined;
  return { subject: subjectOf(metadata), orphan, provenance, resourceVersion, generation };
}

/** The metadata of every report, from a watch and from this replica's own writes. */
export class KnownReports {
  readonly feeds: { query: Query; sink: Mirror<KnownReport> }[];
  listener: ReportListener | undefined;
  readonly #namespaced: Mirror<KnownReport>;
  readonly #clusterWide: Mirror<KnownReport>;
  #isOwnWrite = false;

  constructor(onListed: () => void) {
    const mirror = (): Mirror<KnownReport> =>
      new Mirror({ project: toKnownReport, onChange: (_, now, before) => this.#changed(now, before), onListed });
    const common = { selector: { matchLabels: REPORT_LABELS }, metadataOnly: true };
    this.feeds = [
      { query: { ...POLICY_REPORT, ...common }, sink: (this.#namespaced = mirror()) },
      { query: { ...CLUSTER_POLICY_REPORT, ...common }, sink: (this.#clusterWide = mirror()) },
    ];
  }

  get synced(): boolean {
    return this.feeds.every(({ sink }) => sink.synced);
  }

  *all(): Iterable<KnownReport> {
    for (const { sink } of this.feeds) yield* sink.entries.values();
  }

  of(subject: Subject): KnownReport | undefined {
    return this.#mirrorOf(subject).get(reportRefOf(subject));
  }

  /** Takes note of a report whose results this replica has written or checked, without waiting for the watch. */
  confirm(report: KubeObject): void {
    const mirror = this.#mirrorOf(report.metadata);
    const known = mirror.get(refOf(report));
    if (known && known.resourceVersion === report.metadata.resourceVersion)
      known.provenance = provenanceOf(report.metadata);
    else this.#asOwnWrite(() => mirror.put(report));
  }

  forget(report: KubeObject): void {
    this.#asOwnWrite(() => this.#mirrorOf(report.metadata).remove(report));
  }

  #mirrorOf({ namespace }: { namespace?: string }): Mirror<KnownReport> {
    return namespace ? this.#namespaced : this.#clusterWide;
  }

  #asOwnWrite(note: () => void): void {
    this.#isOwnWrite = true;
    note();
    this.#isOwnWrite = false;
  }

  #changed(current: KnownReport | undefined, previous: KnownReport | undefined): void {
    if (previous?.subject && !this.#isOwnWrite) {
      const isEdited =
        current && current.generation > previous.generation && jsonEquals(current.provenance, previous.provenance);
      if (isEdited) current.provenance = undefined;
      if (isEdited || !current) this.listener?.onDisturbed(previous.subject);
    }
    if (current) this.listener?.onSeen(current);
  }
}
