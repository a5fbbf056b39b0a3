import type { KindRef, KubeObject, ObjectRef } from '@reeve/api';
import type { Lookups } from '@reeve/engine';
import { hasStatus, isNamespaceGoing, type KubeClient } from '@reeve/kube';
import {
  buildReport,
  contentsOf,
  digestOf,
  isOwnerless,
  isSameContents,
  provenanceOf,
  reportRefOf,
  revise,
  scopeOf,
  type Contents,
  type Finding,
  type Revision,
  type Subject,
} from '@reeve/reports';
import type { Runtime } from '@reeve/runtime';
import type { LiveCatalogue } from '../live-catalogue.ts';
import type { KnownReports } from './known-reports.ts';
import { lapsedKeys, metadataIfAllowed } from './standing.ts';

/** News for one report. With none, the report only loses the results that have lapsed. */
export type Change = Partial<Pick<Revision, 'scanned' | 'heard'>>;

export interface WriterOptions {
  /** Refuses to write once this replica's Lease has lapsed. */
  kube: KubeClient;
  known: KnownReports;
  catalogue: Pick<LiveCatalogue, 'current'>;
  lookups: () => Lookups;
  allowed: readonly Finding['result'][];
  /** Whether scans are keeping up with this kind. */
  isCovered(kind: KindRef): boolean;
}

const MAX_CONFLICTS = 4;
const NO_CONTENTS: Contents = new Map();

/** Makes the changes to each report in turn, and writes only when its results come out different. */
export class ReportWriter {
  readonly #options: WriterOptions;
  readonly #lines = new Map<string, Promise<unknown>>();
  readonly #count: (action: 'create' | 'update' | 'delete' | 'failed') => void;

  constructor(options: WriterOptions, metrics: Runtime['metrics']) {
    this.#options = options;
    const writes = metrics.counter(
      'report_writes_total',
      'Writes of reports: `create`, `update` or `delete`; and changes to a report that `failed`',
      ['action'],
    );
    this.#count = (action) => writes.inc({ action });
    writes.inc({ action: 'failed' }, 0);
  }

  /** Resolves with whether the report was written. */
  change(subject: Subject, change: Change): Promise<boolean> {
    const { uid } = subject;
    const done = (this.#lines.get(uid) ?? Promise.resolve()).then(() => this.#persevere(subject, change));
    const line: Promise<unknown> = done
      .catch(() => this.#count('failed'))
      .then(() => this.#lines.get(uid) === line && this.#lines.delete(uid));
    this.#lines.set(uid, line);
    return done;
  }

  /** Deletes a report that has no owner, unless its resource is seen to be there to stay. */
  async dropOrphan(ref: ObjectRef): Promise<void> {
    const { kube } = this.#options;
    const stored = await kube.get(ref);
    if (!stored || !isOwnerless(stored.metadata)) return;
    const scope = scopeOf(stored);
    const live = scope && (await metadataIfAllowed(kube, scope));
    if (live?.uid !== ref.name || live.deletionTimestamp) await this.#delete(stored);
  }

  /** Deletes the report of a resource that a live read shows to be gone. */
  async dropIfGone(subject: Subject): Promise<void> {
    const { kube } = this.#options;
    const stored = await kube.get(reportRefOf(subject));
    if (stored && (await kube.metadataOf(subject))?.uid !== subject.uid) await this.#delete(stored);
  }

  /** Resolves once the changes that have been asked for so far are made, or have failed. */
  async settled(): Promise<void> {
    await Promise.all(this.#lines.values());
  }

  async #persevere(subject: Subject, change: Change): Promise<boolean> {
    if (await this.#isInOrder(subject, change)) return false;
    for (let conflicts = 0; ; conflicts++) {
      const mayExist = conflicts > 0 || this.#options.known.of(subject) !== undefined;
      try {
        return await this.#apply(
          subject,
          change,
          mayExist ? await this.#options.kube.get(reportRefOf(subject)) : undefined,
        );
      } catch (error) {
        if (isNamespaceGoing(error)) return false;
        if (conflicts === MAX_CONFLICTS || !hasStatus(error, 404, 409)) throw error;
      }
    }
  }

  /** Tells from the report's metadata, with no request, that the change would leave it as it is. */
  async #isInOrder(subject: Subject, { scanned, heard = [] }: Change): Promise<boolean> {
    const { known, allowed } = this.#options;
    const provenance = known.of(subject)?.provenance;
    if (!provenance || heard.length > 0) return false;
    const shown = scanned?.findings.filter(({ result }) => allowed.includes(result));
    if (shown && digestOf(shown) !== provenance.scanned) return false;
    return (await this.#lapsed(subject, Object.entries(provenance.heard))).size === 0;
  }

  #lapsed(subject: Subject, heard: [string, string][]): Promise<Set<string>> {
    const { catalogue, kube, lookups } = this.#options;
    return lapsedKeys(subject, heard, { catalogue: catalogue.current, kube, lookups });
  }

  async #apply(subject: Subject, { scanned, heard = [] }: Change, stored: KubeObject | undefined): Promise<boolean> {
    const { catalogue, allowed, known } = this.#options;
    const before = stored ? contentsOf(stored) : NO_CONTENTS;
    const heardBefore = [...before].flatMap(([key, { heardUnder }]): [string, string][] =>
      heardUnder === undefined ? [] : [[key, heardUnder]],
    );
    const lapsed = await this.#lapsed(subject, heardBefore);
    const stays = (key: string): boolean => !lapsed.has(key) && !!catalogue.current.originOf(key);
    const after = revise(before, { scanned, heard, stays, allowed, isScanCurrent: this.#options.isCovered(subject) });
    if (after.size === 0) return stored !== undefined && this.#delete(stored);
    if (stored && provenanceOf(stored.metadata) && isSameContents(before, after)) {
      known.confirm(stored);
      return false;
    }
    const report = buildReport(subject, after, stored?.metadata);
    const action = stored ? 'update' : 'create';
    known.confirm(await this.#options.kube[action](report));
    this.#count(action);
    return true;
  }

  async #delete(stored: KubeObject): Promise<true> {
    await this.#options.kube.delete(stored);
    this.#options.known.forget(stored);
    this.#count('delete');
    return true;
  }
}
