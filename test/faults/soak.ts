import { setTimeout as sleep } from 'node:timers/promises';
import { pause } from '@reeve/runtime';
import { sumOf } from '../harness/metrics.ts';
import { until } from '../harness/until.ts';
import { findLeaks } from './leaks.ts';
import { STORE, type Rig } from './rig.ts';

const FAULTY_MS = 60_000;
/** Long enough for a lost Lease to be taken again, and for the shards to be shared out. */
const CALM_MS = 25_000;
const RECOVERY_MS = 180_000;
const READINGS_A_ROUND = 3;
const COLLECTION_MS = 1_500;

export const SOAK_ENV = { NODE_OPTIONS: `--expose-gc --import ${new URL('collect-on-signal.js', import.meta.url)}` };

/**
 * Alternates faults and calm until the signal aborts, and reads every service at the end of each calm: amid faults, what
 * a service holds depends on which shards and Leases it has just then. Prints the figures, and resolves with what grew.
 */
export async function soakServices(
  { services, pids }: Rig,
  inflict: (signal: AbortSignal) => Promise<void>,
  signal: AbortSignal,
): Promise<string[]> {
  const readings = new Map([...services.keys()].sort().map((name) => [name, [] as string[]]));
  const pageOf = async (name: string): Promise<string> => (await fetch(`${services.get(name)}/metrics`)).text();
  const holdEveryShard = async (): Promise<boolean> => {
    const pages = await Promise.all([...readings.keys()].filter((name) => name.startsWith('worker')).map(pageOf));
    return sumOf(pages.join('\n'), 'reeve_shards_held') === STORE.shards;
  };
  while (!signal.aborted) {
    await inflict(AbortSignal.timeout(FAULTY_MS));
    await pause(CALM_MS, signal);
    // Workers without shards would look flat whatever they leak.
    await until('the workers to hold every shard', holdEveryShard, RECOVERY_MS);
    for (let reading = 0; reading < READINGS_A_ROUND && !signal.aborted; reading++) {
      for (const name of readings.keys()) process.kill(pids.get(name)!, 'SIGUSR2');
      await sleep(COLLECTION_MS);
      for (const [name, pages] of readings) pages.push(await pageOf(name));
    }
  }
  const found = [...readings].map(([name, pages]) => ({ name, ...findLeaks(pages) }));
  console.table(Object.fromEntries(found.map(({ name, figures }) => [name, figures])));
  return found.flatMap(({ name, leaks }) => leaks.map((leak) => `${name} ${leak}`));
}
