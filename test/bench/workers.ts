import assert from 'node:assert/strict';
import { startApiProxy } from '../harness/api-proxy.ts';
import { sumOf } from '../harness/metrics.ts';
import { runOwnService } from '../harness/own-service.ts';
import type { Stack } from '../harness/stack.ts';
import { until } from '../harness/until.ts';
import { countOutputs, createConfigMaps, timeFanOut } from './default-deny.ts';
import { onReeve } from './target.ts';
import { spread, type BenchOptions } from './workload.ts';

const DELAY_MS = 200;
/** For each run at a time. */
const TRIGGERS_EACH = 250;
const COUNTS = [1, 2, 4];

/** Outputs a second: while every worker has work, and from the policy's creation to the last output. */
type Rates = { steady: number; whole: number };

async function ratesOf(stack: Stack, count: number, concurrency: number): Promise<Rates> {
  const triggers = TRIGGERS_EACH * concurrency;
  const policy = await createConfigMaps(stack, triggers);
  const { apiServer } = stack.file;
  const proxy = await startApiProxy(apiServer, stack.stateDir);
  const env = {
    REEVE_KUBECONFIG: await proxy.writeKubeconfig('worker', apiServer.token),
    REEVE_BULK_CONCURRENCY: String(concurrency),
  };
  const workers = await Promise.all(Array.from({ length: count }, () => runOwnService(stack, 'worker', env)));
  try {
    const holdsItsShare = async ({ http }: { http: string }) =>
      sumOf(await (await fetch(`${http}/metrics`)).text(), 'reeve_shards_held') === stack.store.shards / count;
    await until('an even share each', async () => (await Promise.all(workers.map(holdsItsShare))).every(Boolean));
    const createdAt: number[] = [];
    proxy.interfere = ({ url }, _response, forward) => {
      const note = (status: number) =>
        status === 201 && url!.includes('/networkpolicies') && createdAt.push(performance.now());
      setTimeout(() => forward(note), DELAY_MS);
    };
    const seconds = await timeFanOut(stack, policy, triggers);
    assert.equal(await countOutputs(stack), triggers);
    const [from, to] = [triggers * 0.1, triggers * 0.8];
    return { steady: ((to - from) * 1000) / (createdAt[to]! - createdAt[from]!), whole: triggers / seconds };
  } finally {
    await Promise.all(workers.map((worker) => worker.stop('SIGKILL')));
    proxy.close();
  }
}

/** How a fan-out's rate grows with the workers, when the API server is far away. */
export async function benchWorkers({ runs, concurrency }: BenchOptions): Promise<void> {
  console.log(
    `A fan-out over ${TRIGGERS_EACH * concurrency}, with ${DELAY_MS} ms added to each request and ${concurrency} runs at a time`,
  );
  const rates = COUNTS.map((): Rates[] => []);
  for (let run = 0; run < runs; run++) {
    for (const [index, count] of COUNTS.entries())
      rates[index]!.push(await onReeve((stack) => ratesOf(stack, count, concurrency), ['--workers', '0']));
  }
  const growth = (each: Rates[], rate: keyof Rates) =>
    spread(
      each.map((own, run) => own[rate] / rates[0]![run]![rate]),
      2,
    );
  console.table(
    rates.map((each, index) => ({
      Workers: COUNTS[index],
      'Outputs a second': spread(
        each.map(({ steady }) => steady),
        1,
      ),
      "Times one worker's": growth(each, 'steady'),
      'The same, from start to end': growth(each, 'whole'),
    })),
  );
}
