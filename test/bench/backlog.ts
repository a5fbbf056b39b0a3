import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { restart } from '../harness/faults.ts';
import type { Stack } from '../harness/stack.ts';
import { until } from '../harness/until.ts';
import { LONG_MS } from './control-plane.ts';
import { countOutputs, createConfigMaps, resultsOf, timeFanOut } from './default-deny.ts';
import { onReeve } from './target.ts';
import { usageOf } from './usage.ts';
import type { BenchOptions } from './workload.ts';

const GROWTH = 10;
const MEASURED = ['worker', 'reconciler', 'constraints', 'reports', 'console', 'nats-server'];

/** A new leader loads every result and output before it publishes the first requests of its tick. */
async function timeTakeover(stack: Stack): Promise<number> {
  const startedAt = performance.now();
  await restart(stack, 'reconciler', 'SIGTERM');
  await until('a tick', async () => (await stack.metric('reconciler', 'reconciler_requests_total')) > 0, LONG_MS);
  return (performance.now() - startedAt) / 1000;
}

async function measure(stack: Stack, triggers: number) {
  const policy = await createConfigMaps(stack, triggers);
  const timing = timeFanOut(stack, policy, triggers);
  let longest = { messages: 0, bytes: 0 };
  do {
    const { state } = await stack.bus.session().manager.streams.info(stack.store.queue.name);
    if (state.messages > longest.messages) longest = state;
  } while (!(await Promise.race([timing, sleep(1_000)])));
  assert.equal(await countOutputs(stack), triggers);
  const results = await resultsOf(stack);
  const peakOf = (prefix: string) =>
    Math.round(Math.max(...stack.processes(prefix).map(({ pid }) => usageOf(pid).peakMib)));
  return {
    Triggers: triggers,
    Seconds: Number((await timing).toFixed(1)),
    'Longest backlog': longest.messages,
    'Bytes: a request': Math.round(longest.bytes / longest.messages),
    'Bytes: a result': Math.round(results.bytes / results.messages),
    ...Object.fromEntries(MEASURED.map((name) => [`Peak MiB: ${name}`, peakOf(name)])),
    'Seconds for a new reconciler': Math.round(await timeTakeover(stack)),
  };
}

/** One fan-out, and one of ten times the size. Each runs once. */
export async function benchBacklog({ triggers }: BenchOptions): Promise<void> {
  const small = await onReeve((stack) => measure(stack, Math.ceil(triggers / GROWTH)));
  const large = await onReeve((stack) => measure(stack, triggers));
  console.log(`${GROWTH} times the triggers take ${(large.Seconds / small.Seconds).toFixed(1)} times as long`);
  console.table([small, large]);
}
