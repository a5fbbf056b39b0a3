import { describeObject, type KindRef } from '@reeve/api';
import type { Rule } from '@reeve/engine';
import { hasStatus, RateLimiter, type KubeClient } from '@reeve/kube';
import type { Notice, NoticeLane, SentFinding } from '@reeve/reporting';
import { keyOf, type Entry, type Subject } from '@reeve/reports';
import { messageOf, Slots, type Logger } from '@reeve/runtime';
import type { Origin } from '../catalogue.ts';
import type { LiveCatalogue } from '../live-catalogue.ts';
import type { KnownReports } from '../reports/known-reports.ts';
import type { ReportWriter } from '../reports/report-writer.ts';
import { Locator, STORAGE_TIMEOUT_MS, trustedSubjectOf, type Location } from './locate.ts';
import { RecentResults } from './recent-results.ts';

export interface FilingOptions {
  kube: Pick<KubeClient, 'metadataOf' | 'list'>;
  catalogue: Pick<LiveCatalogue, 'current'>;
  known: Pick<KnownReports, 'of'>;
  writer: Pick<ReportWriter, 'change'>;
  /** Whether a scan that is keeping up runs the rule on this kind. */
  isScannedBy(rule: Rule, kind: KindRef): boolean;
  holds(uid: string): boolean;
  log: Pick<Logger, 'warn'>;
}

const AT_A_TIME = 16;
/** For this long, a result of an unknown policy may only be ahead of this replica's watch, which can be silent for 40 s. */
const POLICY_LAG_MS = 60_000;
/** So that no notice is given up as never stored without having been looked for. */
const LAST_READ_MARGIN_MS = 5_000;
/** A result that cannot be written for this long is given up. */
const PATIENCE_MS = 24 * 3_600_000;

const ageOf = ({ at }: Notice): number => Date.now() - at;

/** Puts the results of admission and of the workers into the reports of the stored resources. */
export class Filing {
  readonly #options: FilingOptions;
  readonly #slots = new Slots(AT_A_TIME);
  readonly #recent = new RecentResults();
  readonly #vainReads = new RateLimiter({ qps: 20, burst: 200 });
  #restUntil = 0;

  constructor(options: FilingOptions) {
    this.#options = options;
  }

  /** Whether notices now wait unread, so that it is no use to bring them back soon. */
  get isResting(): boolean {
    return performance.now() < this.#restUntil;
  }

  /** Resolves with what is left to do. A notice that is no further on is given back as the same object. Never rejects. */
  async file(notices: readonly Notice[], lane: NoticeLane): Promise<Notice[]> {
    const locator = new Locator(this.#options.kube, (subject, notice) => this.#claim(subject, notice));
    const { early: left, ripe } = this.#sortOut(notices);
    const byResource = new Map<string, { subject: Subject; notices: Notice[] }>();
    const find = async (notice: Notice): Promise<void> => {
      if (!notice.findings.some((finding) => this.#isNews(finding, notice.subject))) return;
      const subject = trustedSubjectOf(notice, lane) ?? (await this.#slots.run(() => this.#locate(notice, locator)));
      if (subject === 'pending' && ageOf(notice) < STORAGE_TIMEOUT_MS) left.push(notice);
      if (typeof subject === 'string') return;
      const located = notice.awaits ? { ...notice, subject, awaits: undefined } : notice;
      // A resource that had no UID when it was admitted may turn out to be another replica's.
      if (!this.#options.holds(subject.uid)) return void left.push(located);
      byResource.set(subject.uid, { subject, notices: [...(byResource.get(subject.uid)?.notices ?? []), located] });
    };
    const keep = (failed: Notice[], error: unknown): void => void left.push(...this.#worthRetrying(failed, error));
    await Promise.all(ripe.map((notice) => find(notice).catch((error: unknown) => keep([notice], error))));
    await Promise.all(
      [...byResource.values()].map(({ subject, notices: own }) =>
        this.#slots.run(() => this.#write(subject, own)).catch((error: unknown) => keep(own, error)),
      ),
    );
    return left;
  }

  /**
   * A flood of operations that are admitted and never stored must not become a flood of reads. Past a budget of vain
   * ones, a notice waits unread, at most until its operation can no longer be stored.
   */
  async #locate(notice: Notice, locator: Locator): Promise<Location> {
    const mayWait = notice.awaits !== undefined && ageOf(notice) < STORAGE_TIMEOUT_MS - LAST_READ_MARGIN_MS;
    if (mayWait && this.isResting) return 'pending';
    const location = await locator.locate(notice);
    if (location === 'pending' && mayWait)
      this.#restUntil = performance.now() + this.#vainReads.reserve(performance.now());
    return location;
  }

  /** Findings that must wait for their policy are parted from the others of their notice, and hold up none. */
  #sortOut(notices: readonly Notice[]): Record<'early' | 'ripe', Notice[]> {
    const catalogue = this.#options.catalogue.current;
    const sorted: Record<'early' | 'ripe', Notice[]> = { early: [], ripe: [] };
    for (const notice of notices) {
      const isEarly = ({ from }: SentFinding): boolean =>
        from !== undefined && !catalogue.hasSeen(from) && ageOf(notice) < POLICY_LAG_MS;
      const early = notice.findings.filter(isEarly);
      if (early.length === 0) sorted.ripe.push(notice);
      else if (early.length === notice.findings.length) sorted.early.push(notice);
      else {
        sorted.early.push({ ...notice, findings: early });
        sorted.ripe.push({ ...notice, findings: notice.findings.filter((each) => !early.includes(each)) });
      }
    }
    return sorted;
  }

  /** A policy does not inherit the results of an earlier one of its name. */
  #originOf(finding: SentFinding): Origin | undefined {
    const origin = this.#options.catalogue.current.originOf(keyOf(finding));
    return finding.from && finding.from.uid !== origin?.policy.uid ? undefined : origin;
  }

  /** What a scan is about to say of the stored resource is not worth a write of its own. */
  #isNews(finding: SentFinding, kind: KindRef): boolean {
    const origin = this.#originOf(finding);
    return origin !== undefined && !origin.leftToScans.some((rule) => this.#options.isScannedBy(rule, kind));
  }

  #claim(subject: Subject, { findings, at, subject: kind }: Notice): boolean {
    const heard = this.#options.known.of(subject)?.provenance?.heard ?? {};
    const keys = findings.filter((finding) => this.#isNews(finding, kind)).map(keyOf);
    if (keys.some((key) => key in heard || this.#recent.latest(subject.uid, key) !== undefined)) return false;
    for (const key of keys) this.#recent.add(subject.uid, key, at);
    return true;
  }

  async #write(subject: Subject, notices: readonly Notice[]): Promise<void> {
    const heard = notices.flatMap(({ findings, at }) =>
      findings.flatMap((sent): Required<Entry>[] => {
        const { from, ...finding } = sent;
        const origin = this.#isNews(sent, subject) ? this.#originOf(sent) : undefined;
        return origin && this.#recent.add(subject.uid, keyOf(finding), at)
          ? [{ finding, at, heardUnder: from?.matchFingerprint ?? origin.fingerprint }]
          : [];
      }),
    );
    if (heard.length > 0) await this.#options.writer.change(subject, { heard });
  }

  #worthRetrying(notices: Notice[], error: unknown): Notice[] {
    const kept = hasStatus(error, 413) ? [] : notices.filter((notice) => ageOf(notice) < PATIENCE_MS);
    const about = { resource: notices[0] && describeObject(notices[0].subject), problem: messageOf(error) };
    this.#options.log.warn(about, kept.length > 0 ? 'could not report, and will try again' : 'giving up on a result');
    return kept;
  }
}
