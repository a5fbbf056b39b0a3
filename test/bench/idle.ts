import { setTimeout as sleep } from 'node:timers/promises';
import { runOwnService } from '../harness/own-service.ts';
import type { Stack } from '../harness/stack.ts';
import { until } from '../harness/until.ts';
import { onReeve } from './target.ts';
import { usageOf } from './usage.ts';
import { spread, type BenchOptions } from './workload.ts';

/** Long enough to take over every Lease. */
const REST_MS = 30_000;

async function measure(stack: Stack): Promise<Record<string, number>> {
  await sleep(REST_MS);
  const services = stack.processes().filter(({ http }) => http);
  const figures = Object.fromEntries(services.map(({ name, pid }) => [name, usageOf(pid).residentMib]));
  for (const { name } of services) stack.signal(name, 'SIGSTOP');
  const all = await runOwnService(stack, 'all', { REEVE_CONSOLE_PORT: '0' });
  try {
    await until('readiness', async () => (await fetch(`${all.http}/readyz`)).ok);
    await sleep(REST_MS);
    return { ...figures, 'reeve run all': usageOf(all.pid).residentMib };
  } finally {
    await all.stop('SIGKILL');
  }
}

/** Each service with nothing to do, and then one process that has taken over from them all. */
export async function benchIdle({ runs }: BenchOptions): Promise<void> {
  console.log('Resident MiB, idle');
  const results: Record<string, number>[] = [];
  while (results.length < runs) results.push(await onReeve(measure));
  const rowOf = (name: string) => [
    name,
    spread(
      results.map((each) => each[name]!),
      0,
    ),
  ];
  console.table(Object.fromEntries(Object.keys(results[0]!).sort().map(rowOf)));
}
