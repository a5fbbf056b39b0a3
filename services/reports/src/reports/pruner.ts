import { describeObject, type KindRef, type ObjectRef } from '@reeve/api';
import type { Subject } from '@reeve/reports';
import { messageOf, pause, Slots, type Logger } from '@reeve/runtime';
import { retryDelayMs } from '../backoff.ts';
import type { LiveCatalogue } from '../live-catalogue.ts';
import type { Presence } from '../scans/kind-scan.ts';
import type { KnownReport, KnownReports } from './known-reports.ts';
import type { Change, ReportWriter } from './report-writer.ts';

export interface PrunerOptions {
  known: KnownReports;
  writer: Pick<ReportWriter, 'change' | 'dropOrphan' | 'dropIfGone'>;
  catalogue: Pick<LiveCatalogue, 'current'>;
  /** Whether it is certain that no rule is to be scanned for this kind. */
  isLeftOut(kind: KindRef): boolean;
  /** Absent when no scan is keeping up with the resource's kind. */
  presenceOf(subject: Subject): Presence | undefined;
  holds: (uid: string) => boolean;
  log: Logger;
  signal: AbortSignal;
}

const AT_A_TIME = 8;
/** The garbage collector has this long, so that an ordinary deletion costs no request here. */
const COLLECTOR_GRACE_MS = 30_000;

/**
 * Takes away what neither a scan nor the garbage collector will: the results of kinds that are scanned no more, heard
 * ones that have lapsed, and reports that have lost their owner. So too the report of a scanned resource that is gone,
 * since the collector can miss a deletion that happens while its watch is broken.
 */
export class Pruner {
  readonly #options: PrunerOptions;
  readonly #slots = new Slots(AT_A_TIME);
  /** The doubts that each report has been examined for, or waits to be. */
  readonly #examined = new WeakMap<KnownReport, string>();
  /** On the monotonic clock. */
  readonly #missingSince = new WeakMap<KnownReport, number>();

  constructor(options: PrunerOptions) {
    this.#options = options;
  }

  considerAll(): void {
    for (const report of this.#options.known.all()) this.consider(report);
  }

  consider(report: KnownReport): void {
    const { subject, orphan } = report;
    const { writer, holds } = this.#options;
    const uid = subject?.uid ?? orphan?.name;
    const doubts = uid !== undefined && holds(uid) ? this.#doubtsAbout(report) : '';
    if (uid === undefined || doubts === '') return void this.#examined.delete(report);
    if (this.#examined.get(report) === doubts) return;
    this.#examined.set(report, doubts);
    if (subject && doubts === 'gone') void this.#persist(uid, subject, () => writer.dropIfGone(subject));
    else if (subject) void this.#persist(uid, subject, () => writer.change(subject, this.#pruningOf(subject)));
    else if (orphan) void this.#persist(uid, orphan, () => writer.dropOrphan(orphan));
  }

  /** Empty when there are none. */
  #doubtsAbout(report: KnownReport): string {
    const { subject, provenance } = report;
    if (!subject) return 'no owner';
    if (this.#seemsGone(report, subject)) return 'gone';
    const isLeftOut = this.#options.isLeftOut(subject);
    if (!provenance) return isLeftOut ? 'not written by Reeve' : '';
    const edited = Object.entries(provenance.heard).flatMap(([key, fingerprint]) => {
      const present = this.#options.catalogue.current.originOf(key)?.fingerprint;
      return present === fingerprint ? [] : [`${key} ${present}`];
    });
    return [...edited, ...(provenance.scanned !== '' && isLeftOut ? ['not scanned'] : [])].join();
  }

  #seemsGone(report: KnownReport, subject: Subject): boolean {
    const presence = this.#options.presenceOf(subject);
    if (presence !== 'missing') {
      this.#missingSince.delete(report);
      return presence === 'replaced';
    }
    const since = this.#missingSince.get(report) ?? performance.now();
    this.#missingSince.set(report, since);
    return performance.now() - since >= COLLECTOR_GRACE_MS;
  }

  #pruningOf(subject: Subject): Change {
    return this.#options.isLeftOut(subject) ? { scanned: { findings: [], at: Date.now() } } : {};
  }

  async #persist(uid: string, about: ObjectRef, prune: () => Promise<unknown>): Promise<void> {
    const { holds, log, signal } = this.#options;
    for (let failures = 1; ; failures++) {
      try {
        return await this.#slots.run(async () => {
          if (!signal.aborted && holds(uid)) await prune();
        });
      } catch (error) {
        if (failures === 1)
          log.warn({ resource: describeObject(about), problem: messageOf(error) }, 'could not prune a report');
        await pause(retryDelayMs(failures), signal);
      }
    }
  }
}
