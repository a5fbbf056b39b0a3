import { percentile } from '../bench/workload.ts';
import { sumOf } from '../harness/metrics.ts';

const mib = (page: string, metric: string): number => sumOf(page, metric) / 2 ** 20;
const resident = (page: string): number => mib(page, 'process_resident_memory_bytes');

/** For a gauge that work in hand lifts for a while, and a leak for good. */
const LOWER_QUARTILE = 0.25;
/** For one that also dips: heap that V8 has reserved and not yet touched is not resident, but is subtracted. */
const MEDIAN = 0.5;

/**
 * Each with the quantile that stands for it, and how much that may grow besides `ALLOWED_GROWTH`. V8 resizes the heap by
 * tens of MiB with the rate of work, so memory is judged in two parts: what is live in the heap, and what is resident
 * outside it.
 */
const GAUGES = {
  'Live heap MiB': { read: (page: string) => mib(page, 'nodejs_heap_size_used_bytes'), at: LOWER_QUARTILE, slack: 2 },
  'Other MiB': {
    read: (page: string) => resident(page) - mib(page, 'nodejs_heap_size_total_bytes'),
    at: MEDIAN,
    slack: 5,
  },
  Handles: { read: (page: string) => sumOf(page, 'nodejs_active_handles'), at: LOWER_QUARTILE, slack: 5 },
  Timers: {
    read: (page: string) => sumOf(page, 'nodejs_active_resources', { type: 'Timeout' }),
    at: LOWER_QUARTILE,
    slack: 10,
  },
};
const ALLOWED_GROWTH = 1.05;
const MOST_RESIDENT_MIB = 256;

/**
 * Judges one service by its readings, in order, each a page of metrics for every replica. The first third is for warming
 * up; the second is set against the last. A leader holds more than a standby, and faults swap the two, so what is followed
 * is not a process but a rank: the lowest figure of each reading, the next lowest, and so on.
 */
export function findLeaks(readings: string[][]): { figures: Record<string, string>; leaks: string[] } {
  const third = Math.ceil(readings.length / 3);
  const most = Math.max(...readings.flat().map(resident));
  const figures: Record<string, string> = { 'Most resident MiB': most.toFixed(0) };
  const leaks = most > MOST_RESIDENT_MIB ? [`held ${most.toFixed(0)} MiB`] : [];
  for (const [gauge, { read, at, slack }] of Object.entries(GAUGES)) {
    const ranked = readings.map((pages) => pages.map(read).sort((a, b) => a - b));
    const changes = ranked[0]!.map((_, rank) => {
      const series = ranked.map((each) => each[rank]!);
      const [before, after] = [percentile(series.slice(third, 2 * third), at), percentile(series.slice(-third), at)];
      const change = `${before.toFixed(1)} to ${after.toFixed(1)}`;
      if (!(before > 0)) leaks.push(`has no figure for ${gauge}`);
      if (after > before * ALLOWED_GROWTH + slack) leaks.push(`grew: ${gauge}, ${change}`);
      return change;
    });
    figures[gauge] = changes.join(', ');
  }
  return { figures, leaks };
}
