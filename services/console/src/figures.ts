import type { Move } from './board/journal.ts';
import type { RequestNames } from './board/names.ts';
import type { Row } from './board/rows.ts';
import { mainStateOf, moveName, WINDOW_MS, type Activity, type PolicyFigures } from './protocol.ts';

const SPANS = 30;
const SPAN_MS = WINDOW_MS / SPANS;

function tally<T>(items: readonly T[], nameOf: (item: T) => string): Record<string, number> {
  const counts = new Map<string, number>();
  for (const item of items) {
    const name = nameOf(item);
    counts.set(name, (counts.get(name) ?? 0) + 1);
  }
  return Object.fromEntries(counts);
}

export function countStates(rows: readonly Row[]): Record<string, number> {
  return { ...tally(rows, ({ state }) => state), ...tally(rows, ({ state }) => mainStateOf(state) ?? state) };
}

export function countMoves(moves: readonly Move[]): Record<string, number> {
  return tally(moves, ({ from, to }) => moveName(from, to));
}

/** Spans are aligned to the clock, so that a bar keeps its height as it moves along. */
export function activityOf(moves: readonly Move[], now: number): Activity {
  const completed = new Array<number>(SPANS).fill(0);
  const failed = new Array<number>(SPANS).fill(0);
  const latencies: number[] = [];
  for (const { at, to, latencyMs } of moves) {
    const span = SPANS - 1 - (Math.floor(now / SPAN_MS) - Math.floor(at / SPAN_MS));
    const series = to === 'Completed' ? completed : to === 'Failed' ? failed : undefined;
    if (series?.[span] === undefined) continue;
    series[span]++;
    if (latencyMs !== undefined) latencies.push(latencyMs);
  }
  const sorted = Float64Array.from(latencies).sort();
  const percentile = (share: number): number => sorted[Math.ceil(sorted.length * share) - 1] ?? 0;
  return {
    completed,
    failed,
    latency: sorted.length > 0 ? { median: percentile(0.5), p95: percentile(0.95) } : undefined,
  };
}

/** For each policy that has a request or a recent move. Those that fail come first. */
export function policyFigures(rows: readonly Row[], moves: readonly Move[], now: number): PolicyFigures[] {
  type Group = { names: RequestNames; rows: Row[]; moves: Move[] };
  const groups = new Map<string, Group>();
  const groupOf = (names: RequestNames): Group => {
    const group = groups.get(names.policyKey) ?? { names, rows: [], moves: [] };
    groups.set(names.policyKey, group);
    return group;
  };
  for (const row of rows) groupOf(row.names).rows.push(row);
  for (const move of moves) groupOf(move.names).moves.push(move);

  const figures = [...groups].map(([key, group]): PolicyFigures => {
    const counts = countStates(group.rows);
    return {
      key,
      policy: group.names.policy,
      pending: (counts.Pending ?? 0) + (counts.Processing ?? 0),
      backoff: counts['Failed.backoff'] ?? 0,
      parked: counts['Failed.parked'] ?? 0,
      cause: group.rows.find(({ trouble }) => trouble)?.trouble?.error,
      ...activityOf(group.moves, now),
    };
  });
  const fails = ({ cause }: PolicyFigures): number => Number(cause !== undefined);
  return figures.sort((a, b) => fails(b) - fails(a) || a.key.localeCompare(b.key));
}
