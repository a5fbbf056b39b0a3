import assert from 'node:assert/strict';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import * as z from 'zod';
import { numbered, trigger } from '../harness/objects.ts';
import { clusterPolicy, copyValue, setUpPolicy } from '../harness/policies.ts';
import type { Stack } from '../harness/stack.ts';
import { until } from '../harness/until.ts';
import { postAll } from './bare-client.ts';
import { LONG_MS } from './control-plane.ts';
import { countOutputs, createNamespaces, defaultDeny, timeFanOut } from './default-deny.ts';
import { onReeve } from './target.ts';
import { usageOf } from './usage.ts';
import { percentile, spread, type BenchOptions } from './workload.ts';

const FAILING = 1_500;
const TRIGGER_PERIOD_MS = 100;

const eventSchema = z.object({
  type: z.string(),
  object: z.object({ data: z.object({ value: z.string().optional() }).optional() }),
});

/** Resolves once each has failed. Their outputs belong in a namespace that does not exist. */
async function startFailingRequests(stack: Stack): Promise<void> {
  const path = '/api/v1/namespaces/default/configmaps';
  const posts = numbered('failing', FAILING).map((name) => {
    const { metadata, data } = trigger('failing', name);
    return { path, body: { metadata: { ...metadata, namespace: 'default' }, data } };
  });
  await postAll(stack.file.apiServer, posts);
  await stack.kube.create(clusterPolicy('failing', [copyValue({ namespace: 'missing', generateExisting: true })]));
  await until('the failures', async () => (await stack.store.failures.keys()).length >= FAILING, LONG_MS);
}

/** Creates a trigger ten times a second, whatever became of the last. Gives the time from each request to its output's watch event. */
async function probeWhile(stack: Stack, busy: Promise<unknown>): Promise<number[]> {
  const sentAt = new Map<string, number>();
  const latencies: number[] = [];
  const watch = await stack.kube.transport.stream({
    method: 'GET',
    path: '/api/v1/namespaces/live/configmaps?watch=true&resourceVersion=0&labelSelector=!trigger',
  });
  createInterface(watch).on('line', (line) => {
    const { type, object } = eventSchema.parse(JSON.parse(line));
    assert.notEqual(type, 'ERROR', line);
    const at = sentAt.get(object.data?.value ?? '');
    if (type === 'ADDED' && at !== undefined) latencies.push(performance.now() - at);
  });
  const creations: Promise<unknown>[] = [];
  const ended = busy.then(() => true);
  while (!(await Promise.race([ended, sleep(TRIGGER_PERIOD_MS)]))) {
    const name = `probe-${sentAt.size}`;
    sentAt.set(name, performance.now());
    creations.push(stack.kube.create(trigger('live', name, name)));
  }
  await Promise.all(creations);
  await until('every output', () => latencies.length === sentAt.size);
  watch.on('error', () => undefined).destroy();
  return latencies;
}

async function measure(stack: Stack, namespaces: number) {
  await createNamespaces(stack, namespaces);
  await setUpPolicy(stack, 'live', [copyValue()]);
  await startFailingRequests(stack);
  const retried = () => stack.metric('worker', 'update_request_retries_total');
  const retriesBefore = await retried();
  const latencies = await probeWhile(stack, timeFanOut(stack, defaultDeny(), namespaces));
  const retries = (await retried()) - retriesBefore;
  assert.equal(await countOutputs(stack), namespaces);
  assert.ok((await stack.backlog('reeve.ur.*.retry.>')) >= FAILING);
  return { latencies, retries, peakMib: Math.max(...stack.processes('worker').map(({ pid }) => usageOf(pid).peakMib)) };
}

export async function benchLatency({ namespaces, runs }: BenchOptions): Promise<void> {
  console.log(`From a trigger to its output, beside a fan-out over ${namespaces} and ${FAILING} failing requests`);
  const results: Awaited<ReturnType<typeof measure>>[] = [];
  while (results.length < runs) results.push(await onReeve((stack) => measure(stack, namespaces)));
  const of = (pick: (run: (typeof results)[number]) => number) => spread(results.map(pick), 0);
  console.table({
    Triggers: of(({ latencies }) => latencies.length),
    'Retries meanwhile': of(({ retries }) => retries),
    'p50, ms': of(({ latencies }) => percentile(latencies, 0.5)),
    'p99, ms': of(({ latencies }) => percentile(latencies, 0.99)),
    "A worker's peak MiB": of(({ peakMib }) => peakMib),
  });
}
