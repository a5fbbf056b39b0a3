import { setTimeout as sleep } from 'node:timers/promises';
import { sumOf, type Labels } from '../harness/metrics.ts';
import { until } from '../harness/until.ts';
import type { Target } from './target.ts';
import { usageOf } from './usage.ts';

export const LONG_MS = 3_600_000;

/** The API server's own counts, so that no request can go unseen. Gives what sums those of one resource and some verbs. */
export async function requestCounts({ kube }: Target) {
  const response = await kube.transport.stream({ method: 'GET', path: '/metrics', accept: 'text/plain' });
  const text = (await response.setEncoding('utf8').toArray()).join('');
  return (resource: string, verbs: string[], labels?: Labels): number =>
    verbs.reduce((sum, verb) => sum + sumOf(text, 'apiserver_request_total', { resource, verb, ...labels }), 0);
}

/** Waits out what earlier steps set off, such as the ServiceAccount and ConfigMap that each new namespace gets. */
export async function untilQuiet({ file }: Pick<Target, 'file'>): Promise<void> {
  const servers = file.processes.filter(({ name }) => name.startsWith('kube-'));
  const cpu = () => servers.reduce((sum, { pid }) => sum + usageOf(pid).cpuSeconds, 0);
  const isQuiet = async () => {
    const before = cpu();
    await sleep(1_000);
    return cpu() - before < 0.15;
  };
  await until('a quiet control plane', isQuiet, LONG_MS);
}
