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
const TRIGGERS = 1_000;
/** Low enough that the delay, and not two cores, bounds four workers. */
const CONCURRENCY = 4;
const COUNTS = [1, 2, 4];

async function rateOf(stack: Stack, count: number): Promise<number> {
  const policy = await createConfigMaps(stack, TRIGGERS);
  const { apiServer } = stack.file;
  const proxy = await startApiProxy(apiServer, stack.stateDir);
  const env = {
    REEVE_KUBECONFIG: await proxy.writeKubeconfig('worker', apiServer.token),
    REEVE_BULK_CONCURRENCY: String(CONCURRENCY),
  };
  const workers = await Promise.all(Array.from({ length: count }, () => runOwnService(stack, 'worker', env)));
  try {
    const holdsItsShare = async ({ http }: { http: string }) =>
      sumOf(await (await fetch(`${http}/metrics`)).text(), 'reeve_shards_held') === stack.store.shards / count;
    await until('an even share each', async () => (await Promise.all(workers.map(holdsItsShare))).every(Boolean));
    proxy.interfere = (_request, _response, forward) => void setTimeout(forward, DELAY_MS);
    const seconds = await timeFanOut(stack, policy, TRIGGERS);
    assert.equal(await countOutputs(stack), TRIGGERS);
    return TRIGGERS / seconds;
  } finally {
    await Promise.all(workers.map((worker) => worker.stop('SIGKILL')));
    proxy.close();
  }
}

/** How a fan-out's rate grows with the workers, when the API server is far away. */
export async function benchWorkers({ runs }: BenchOptions): Promise<void> {
  console.log(
    `A fan-out over ${TRIGGERS}, with ${DELAY_MS} ms added to each request and ${CONCURRENCY} runs at a time`,
  );
  const rates = COUNTS.map((): number[] => []);
  for (let run = 0; run < runs; run++) {
    for (const [index, count] of COUNTS.entries())
      rates[index]!.push(await onReeve((stack) => rateOf(stack, count), ['--workers', '0']));
  }
  console.table(
    rates.map((each, index) => ({
      Workers: COUNTS[index],
      'Outputs a second': spread(each, 1),
      "Times one worker's": spread(
        each.map((rate, run) => rate / rates[0]![run]!),
        2,
      ),
    })),
  );
}
