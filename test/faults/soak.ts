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

const serviceOf = (replica: string): string => replica.replace(/-\d+$/, '');

/**
 * Alternates faults and calm until the signal aborts, and reads every service at the end of each calm: amid faults, what
 * a service holds depends on which shards and Leases it has just then. Prints the figures, and resolves with what grew.
 */
export async function soakServices(
  { services, pids }: Rig,
  inflict: (signal: AbortSignal) => Promise<void>,
  signal: AbortSignal,
): Promise<string[]> {
  const readings = new Map([...services.keys()].sort().map((name) => [serviceOf(name), [] as string[][]]));
  const pagesOf = (service: string): Promise<string[]> => {
    const replicas = [...services].filter(([name]) => serviceOf(name) === service);
    return Promise.all(replicas.map(async ([, http]) => (await fetch(`${http}/metrics`)).text()));
  };
  const holdEveryShard = async (): Promise<boolean> =>
    sumOf((await pagesOf('worker')).join('\n'), 'reeve_shards_held') === STORE.shards;
  while (!signal.aborted) {
    await inflict(AbortSignal.timeout(FAULTY_MS));
    await pause(CALM_MS, signal);
    // Workers without shards would look flat whatever they leak.
    await until('the workers to hold every shard', holdEveryShard, RECOVERY_MS);
    for (let reading = 0; reading < READINGS_A_ROUND && !signal.aborted; reading++) {
      for (const name of services.keys()) process.kill(pids.get(name)!, 'SIGUSR2');
      await sleep(COLLECTION_MS);
      for (const [service, taken] of readings) taken.push(await pagesOf(service));
    }
  }
  const found = [...readings].map(([name, taken]) => ({ name, ...findLeaks(taken) }));
  console.table(Object.fromEntries(found.map(({ name, figures }) => [name, figures])));
  return found.flatMap(({ name, leaks }) => leaks.map((leak) => `${name} ${leak}`));
}
