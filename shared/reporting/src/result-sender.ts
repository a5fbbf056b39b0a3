import { Outbox } from '@reeve/bus';
import type { RuleResult } from '@reeve/engine';
import { canBeReported, isWorthReporting, repeatedFindingOf, type Finding } from '@reeve/reports';
import type { Runtime } from '@reeve/runtime';
import { matchFingerprintOf } from './match-fingerprint.ts';
import type { Notice, SentFinding } from './notice.ts';
import { reportingTypeOf, type ReportingSettings } from './settings.ts';
import { NOTICE_LANES, parcelsOf, type NoticeLane, type NoticeStream, type Parcel } from './stream.ts';

const GATHER_MS = 200;
const MAX_GATHERED = 400;
const OUTBOX_BYTES = 8 * 2 ** 20;
const LAST_CHANCE_MS = 1_000;

/** Sends results to the reports service, behind its caller's back. While NATS is away it keeps what fits, and counts the rest. */
export class ResultSender {
  readonly #types: ReadonlySet<string>;
  readonly #outbox: Outbox<Parcel>;
  readonly #count: (outcome: 'sent' | 'dropped', notices: number) => void;
  readonly #gathered: Record<NoticeLane, Notice[]> = { live: [], bulk: [] };
  /** A batch holds a finding once if it is the same object. */
  readonly #sent = new WeakMap<Finding, SentFinding>();
  #timer: NodeJS.Timeout | undefined;

  constructor(
    stream: Pick<NoticeStream, 'publish'>,
    settings: ReportingSettings,
    { metrics, lifetime }: Pick<Runtime, 'metrics' | 'lifetime'>,
  ) {
    this.#types = new Set(settings.enableReporting);
    const counter = metrics.counter(
      'report_notices_total',
      "Sets of one resource's results that were `sent` to the reports service, or `dropped` since NATS did not take them",
      ['outcome'],
    );
    this.#count = (outcome, notices) => counter.inc({ outcome }, notices);
    // An alert on an increase would miss a series that first appears above 0.
    this.#count('dropped', 0);
    this.#outbox = new Outbox(
      (parcel) => stream.publish(parcel).then(() => this.#count('sent', parcel.notices)),
      OUTBOX_BYTES,
      (parcel) => this.#count('dropped', parcel.notices),
    );
    const stop = this.#outbox.start();
    lifetime.onEnd(() => {
      this.#flush();
      return stop(LAST_CHANCE_MS);
    });
  }

  /** Returns at once. The results must hold no Secret's value. */
  send(about: Omit<Notice, 'at' | 'findings'>, results: readonly RuleResult[], lane: NoticeLane): void {
    const findings: SentFinding[] = [];
    for (const result of results)
      if (this.#types.has(reportingTypeOf(result.rule)) && isWorthReporting(result))
        findings.push(this.#findingOf(result));
    if (findings.length === 0 || !canBeReported(about.subject)) return;
    const { subject, awaits } = about;
    if (this.#gathered[lane].push({ subject, awaits, at: Date.now(), findings }) >= MAX_GATHERED) this.#flush();
    else this.#timer ??= setTimeout(() => this.#flush(), GATHER_MS).unref();
  }

  #findingOf(result: RuleResult): SentFinding {
    const finding = repeatedFindingOf(result);
    const known = this.#sent.get(finding);
    if (known) return known;
    const { policy, rule } = result;
    const from = { uid: policy.uid, generation: policy.generation, matchFingerprint: matchFingerprintOf(policy, rule) };
    const sent = { ...finding, from };
    this.#sent.set(finding, sent);
    return sent;
  }

  #flush(): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    for (const lane of NOTICE_LANES) {
      for (const parcel of parcelsOf(this.#gathered[lane].splice(0), lane))
        if (!this.#outbox.add(parcel, parcel.text.length)) this.#count('dropped', parcel.notices);
    }
  }
}
