import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { restart } from '../harness/faults.ts';
import type { Stack } from '../harness/stack.ts';
import { until } from '../harness/until.ts';
import { LONG_MS, requestCounts } from './control-plane.ts';
import { countOutputs, createConfigMaps, resultsOf, timeFanOut } from './default-deny.ts';
import { onReeve } from './target.ts';
import { usageOf, type Usage } from './usage.ts';
import type { BenchOptions } from './workload.ts';

const GROWTH = 10;
const MEASURED = ['worker', 'reconciler', 'constraints', 'reports', 'console', 'nats-server', 'kube-apiserver', 'etcd'];

type Figures = { Seconds: number } & Record<string, number>;

/** A new leader loads every result and output before it publishes the first requests of its tick. */
async function timeTakeover(stack: Stack): Promise<number> {
  const startedAt = performance.now();
  await restart(stack, 'reconciler', 'SIGTERM');
  await until('a tick', async () => (await stack.metric('reconciler', 'reconciler_requests_total')) > 0, LONG_MS);
  return (performance.now() - startedAt) / 1000;
}

async function measure(stack: Stack, triggers: number): Promise<Figures> {
  const usagesOf = (name: string): Usage[] => stack.processes(name).map(({ pid }) => usageOf(pid));
  const cpuMsOf = (name: string) => usagesOf(name).reduce((sum, { cpuSeconds }) => sum + cpuSeconds * 1000, 0);
  const peakOf = (name: string) => Math.round(Math.max(...usagesOf(name).map(({ peakMib }) => peakMib)));

  const policy = await createConfigMaps(stack, triggers);
  const cpuBefore = MEASURED.map(cpuMsOf);
  const timing = timeFanOut(stack, policy, triggers);
  let longest = { messages: 0, bytes: 0 };
  do {
    const { state } = await stack.bus.session().manager.streams.info(stack.store.queue.name);
    if (state.messages > longest.messages) longest = state;
  } while (!(await Promise.race([timing, sleep(1_000)])));
  const cpuEach = MEASURED.map((name, index) => [
    `CPU ms an output: ${name}`,
    Number(((cpuMsOf(name) - cpuBefore[index]!) / triggers).toFixed(2)),
  ]);
  assert.equal(await countOutputs(stack), triggers);
  const results = await resultsOf(stack);
  return {
    Triggers: triggers,
    Seconds: Number((await timing).toFixed(1)),
    'Reads of ConfigMaps': (await requestCounts(stack))(/resource="configmaps".*verb="GET"/),
    'Longest backlog': longest.messages,
    'Bytes: a request': Math.round(longest.bytes / longest.messages),
    'Bytes: a result': Math.round(results.bytes / results.messages),
    ...Object.fromEntries(cpuEach),
    ...Object.fromEntries(MEASURED.map((name) => [`Peak MiB: ${name}`, peakOf(name)])),
    'Seconds for a new reconciler': Math.round(await timeTakeover(stack)),
  };
}

/** One fan-out, between two of a tenth the size. The faster of those counts, since a machine's speed drifts. */
export async function benchBacklog({ triggers }: BenchOptions): Promise<void> {
  const fanOut = (count: number) => onReeve((stack) => measure(stack, Math.ceil(count)));
  const before = await fanOut(triggers / GROWTH);
  const large = await fanOut(triggers);
  const after = await fanOut(triggers / GROWTH);
  const growth = large.Seconds / Math.min(before.Seconds, after.Seconds);
  console.log(`${GROWTH} times the triggers take ${growth.toFixed(1)} times as long`);
  const rowOf = (figure: string) => [figure, { Before: before[figure], Large: large[figure], After: after[figure] }];
  console.table(Object.fromEntries(Object.keys(large).map(rowOf)));
}
