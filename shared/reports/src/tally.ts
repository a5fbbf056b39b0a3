import { summaryOf, type Finding, type ReportSummary } from './report-result.ts';

export type TallyRow = { policy: string; source: string; summary: ReportSummary };

/** Results, counted by policy. */
export class Tally {
  readonly #rows = new Map<string, TallyRow>();

  /** By policy. */
  get rows(): TallyRow[] {
    return [...this.#rows].sort(([a], [b]) => (a < b ? -1 : 1)).map(([, row]) => row);
  }

  count({ policy, source, result }: Pick<Finding, 'policy' | 'source' | 'result'>, times = 1): void {
    const key = `${policy} ${source}`;
    const row = this.#rows.get(key) ?? { policy, source, summary: summaryOf([]) };
    row.summary[result] += times;
    this.#rows.set(key, row);
  }
}
