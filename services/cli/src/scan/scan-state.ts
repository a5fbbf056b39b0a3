import { RESULT_STATUSES } from '@reeve/api';
import { REPORT_SHARDS, type ScanProgress } from '@reeve/reporting';
import { Tally, type TallyRow } from '@reeve/reports';

export interface ScanSummary {
  resources: number;
  policies: TallyRow[];
  problems: string[];
}

/** A replica tells of its progress several times a second. */
const SILENCE_MS = 10_000;
const ADVICE = 'run reeve doctor, and scan again';

/** What the replicas of the reports service have said of one scan. Times are in milliseconds. */
export class ScanState {
  readonly #replicas = new Map<string, { progress: ScanProgress; heardAt: number }>();
  #lastHeardAt: number;

  constructor(startedAt: number) {
    this.#lastHeardAt = startedAt;
  }

  hear(progress: ScanProgress, now: number): void {
    this.#replicas.set(progress.replica, { progress, heardAt: now });
    this.#lastHeardAt = now;
  }

  get refusal(): string | undefined {
    return this.#parts.find(({ refusal }) => refusal !== undefined)?.refusal;
  }

  total(figure: 'resources' | 'done'): number {
    return this.#parts.reduce((sum, part) => sum + part[figure], 0);
  }

  /** `undefined` while the scan goes on. Throws when it is clear that it will not finish. */
  outcome(now: number): ScanSummary | undefined {
    const working = [...this.#replicas.values()].filter(({ progress }) => !progress.finished);
    if (working.some(({ heardAt }) => now - heardAt > SILENCE_MS))
      throw new Error(`a replica of the reports service stopped answering: ${ADVICE}`);
    if (working.length > 0) return undefined;
    const missing = REPORT_SHARDS - new Set(this.#parts.flatMap(({ shards }) => shards)).size;
    if (missing === 0) return this.#summary();
    if (now - this.#lastHeardAt <= SILENCE_MS) return undefined;
    if (this.#replicas.size === 0)
      throw new Error(`the reports service does not answer, or is switched off: ${ADVICE}`);
    throw new Error(`no replica held ${missing} of the ${REPORT_SHARDS} shards, so the scan is incomplete: ${ADVICE}`);
  }

  get #parts(): ScanProgress[] {
    return [...this.#replicas.values()].map(({ progress }) => progress);
  }

  #summary(): ScanSummary {
    const tally = new Tally();
    for (const { summary, ...row } of this.#parts.flatMap(({ rows }) => rows))
      for (const result of RESULT_STATUSES) tally.count({ ...row, result }, summary[result]);
    const problems = [...new Set(this.#parts.flatMap((part) => part.problems))];
    return { resources: this.total('resources'), policies: tally.rows, problems };
  }
}
