import { describeObject, type KindRef } from '@reeve/api';
import type { Subject } from '@reeve/reports';
import { messageOf, pause, Slots, type Logger } from '@reeve/runtime';
import { retryDelayMs } from '../backoff.ts';
import type { LiveCatalogue } from '../live-catalogue.ts';
import type { KnownReport, KnownReports } from './known-reports.ts';
import type { ReportWriter } from './report-writer.ts';

export interface PrunerOptions {
  known: KnownReports;
  writer: Pick<ReportWriter, 'change'>;
  catalogue: Pick<LiveCatalogue, 'current'>;
  /** Whether some rule is to be scanned for this kind. */
  isScanned(kind: KindRef): boolean;
  holds(uid: string): boolean;
  log: Logger;
  signal: AbortSignal;
}

const AT_A_TIME = 8;

/** Takes out of reports what no scan will: the results of kinds that are scanned no more, and heard ones that have lapsed. */
export class Pruner {
  readonly #options: PrunerOptions;
  readonly #slots = new Slots(AT_A_TIME);
  /** The doubts that each report has been examined for, or waits to be. */
  readonly #examined = new WeakMap<KnownReport, string>();

  constructor(options: PrunerOptions) {
    this.#options = options;
  }

  considerAll(): void {
    for (const report of this.#options.known.all()) this.consider(report);
  }

  consider(report: KnownReport): void {
    const { subject } = report;
    const doubts = subject && this.#options.holds(subject.uid) ? this.#doubtsAbout(report, subject) : '';
    if (!subject || doubts === '') return void this.#examined.delete(report);
    if (this.#examined.get(report) === doubts) return;
    this.#examined.set(report, doubts);
    void this.#prune(subject);
  }

  /** Empty when there are none. */
  #doubtsAbout({ provenance }: KnownReport, subject: Subject): string {
    const isScanned = this.#options.isScanned(subject);
    if (!provenance) return isScanned ? '' : 'not written by Reeve';
    const edited = Object.entries(provenance.heard).flatMap(([key, fingerprint]) => {
      const present = this.#options.catalogue.current.originOf(key)?.fingerprint;
      return present === fingerprint ? [] : [`${key} ${present}`];
    });
    return [...edited, ...(provenance.scanned !== '' && !isScanned ? ['not scanned'] : [])].join();
  }

  async #prune(subject: Subject): Promise<void> {
    const { writer, log, signal } = this.#options;
    const attempt = async (): Promise<void> => {
      if (signal.aborted || !this.#options.holds(subject.uid)) return;
      await writer.change(
        subject,
        this.#options.isScanned(subject) ? {} : { scanned: { findings: [], at: Date.now() } },
      );
    };
    for (let failures = 1; ; failures++) {
      try {
        return await this.#slots.run(attempt);
      } catch (error) {
        if (failures === 1)
          log.warn({ resource: describeObject(subject), problem: messageOf(error) }, 'could not prune a report');
        await pause(retryDelayMs(failures), signal);
      }
    }
  }
}
