import { pause } from '@reeve/runtime';
import { sumOf } from '../harness/metrics.ts';
import type { Rig } from './rig.ts';

const PERIOD_MS = 10_000;

/** Each with how much it may grow: by a share, and by an amount that covers its noise. */
const GAUGES = {
  'Resident MiB': { read: (page: string) => sumOf(page, 'process_resident_memory_bytes') / 2 ** 20, slack: 5 },
  'Heap MiB': { read: (page: string) => sumOf(page, 'nodejs_heap_size_used_bytes') / 2 ** 20, slack: 3 },
  Handles: { read: (page: string) => sumOf(page, 'nodejs_active_handles'), slack: 5 },
  Timers: { read: (page: string) => sumOf(page, 'nodejs_active_resources', { type: 'Timeout' }), slack: 10 },
};
const ALLOWED_GROWTH = 1.05;

/** The lower quartile: garbage and work in hand come and go above it, and a leak lifts it. */
const floorOf = (samples: number[]): number => samples.toSorted((a, b) => a - b)[Math.floor(samples.length / 4)]!;

/**
 * Samples every service until the signal aborts. The first third of the time is for warming up. It prints the second
 * third against the last, and resolves with what grew.
 */
export async function watchForLeaks({ services }: Rig, signal: AbortSignal): Promise<string[]> {
  const readings = new Map([...services.keys()].sort().map((name) => [name, [] as number[][]]));
  for (; !signal.aborted; await pause(PERIOD_MS, signal)) {
    for (const [name, samples] of readings) {
      const page = await (await fetch(`${services.get(name)}/metrics`)).text();
      samples.push(Object.values(GAUGES).map(({ read }) => read(page)));
    }
  }
  const leaks: string[] = [];
  const table: Record<string, Record<string, string>> = {};
  for (const [name, samples] of readings) {
    const third = Math.ceil(samples.length / 3);
    for (const [index, [gauge, { slack }]] of Object.entries(GAUGES).entries()) {
      const series = samples.map((sample) => sample[index]!);
      const [before, after] = [floorOf(series.slice(third, 2 * third)), floorOf(series.slice(-third))];
      (table[name] ??= {})[gauge] = `${before.toFixed(0)} to ${after.toFixed(0)}`;
      if (!(before > 0)) leaks.push(`${name} has no figure for ${gauge}`);
      if (after > before * ALLOWED_GROWTH + slack) leaks.push(`${name} grew: ${gauge}, ${table[name][gauge]}`);
    }
  }
  console.table(table);
  return leaks;
}
