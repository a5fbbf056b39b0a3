import { setTimeout as sleep } from 'node:timers/promises';
import { sumOf } from '../harness/metrics.ts';
import { until } from '../harness/until.ts';
import type { Target } from './target.ts';
import { usageOf } from './usage.ts';

export const LONG_MS = 3_600_000;

/** The API server's own counts, so that no request can go unseen. Gives what sums the series that a pattern matches. */
export async function requestCounts({ kube }: Target): Promise<(pattern: RegExp) => number> {
  const response = await kube.transport.stream({ method: 'GET', path: '/metrics', accept: 'text/plain' });
  const lines = (await response.setEncoding('utf8').toArray()).join('').split('\n');
  return (pattern) => sumOf(lines.filter((line) => pattern.test(line)).join('\n'), 'apiserver_request_total');
}

/** Waits out what earlier steps set off, such as the ServiceAccount and ConfigMap that each new namespace gets. */
export async function untilQuiet({ file }: Pick<Target, 'file'>): Promise<void> {
  const cpu = () => file.processes.reduce((sum, { pid }) => sum + usageOf(pid).cpuSeconds, 0);
  const isQuiet = async () => {
    const before = cpu();
    await sleep(1_000);
    return cpu() - before < 0.25;
  };
  await until('every process to be quiet', isQuiet, LONG_MS);
}
