import { KubeError, RateLimiter } from '@reeve/kube';
import { expect, onTestFinished, test, vi } from 'vitest';
import { constraint, scene } from '../scene.test-support.ts';
import { ReportQueue } from './report-queue.ts';
import { ReportWriter } from './report-writer.ts';

function cluster() {
  const place = scene();
  const writes = [];
  const write = async (report) => {
    const generation = (report.metadata.generation ?? 0) + 1;
    writes.push({
      ...report,
      metadata: { ...report.metadata, generation, resourceVersion: String(writes.length + 1) },
    });
    return writes.at(-1);
  };
  const kube = { create: write, update: write };
  const writer = () =>
    new ReportWriter({ ...place, kube, systemNamespaces: ['b'] }, { onListed() {}, onDisturbed() {} });
  return { ...place, writes, kube, writer };
}

test('a report is written only when it differs, whichever leader wrote the last', async () => {
  const { put, writer, writes } = cluster();
  const first = writer();
  expect(await first.refresh('a')).toBe(0);
  put(constraint('a', 'compute'));
  expect([await first.refresh('a'), await first.refresh('a')]).toEqual([expect.toSatisfy((bytes) => bytes > 0), 0]);
  const next = writer();
  next.stored.put(writes[0]);
  expect(await next.refresh('a')).toBe(0);
  put(constraint('a', 'compute', { severity: 'Critical' }));
  await next.refresh('a');
  expect(writes.map(({ status }) => status.criticalCount)).toEqual([0, 1]);
});

test('a cluster policy is unnamed in a report, and by itself gives a system namespace none', async () => {
  const { put, writer, writes } = cluster();
  put(constraint(undefined, 'hush'));
  expect([await writer().refresh('a'), await writer().refresh('b')]).toEqual([
    expect.toSatisfy((bytes) => bytes > 0),
    0,
  ]);
  expect(writes[0].status.constraints).toMatchObject([{ name: 'cluster-policy' }]);
  expect(JSON.stringify(writes)).not.toContain('hush');
});

test('a report counts what it has no room to list', async () => {
  const { put, writer, writes } = cluster();
  for (let index = 0; index < 1_500; index++) put(constraint('a', `quota-${index}`));
  expect(await writer().refresh('a')).toBe(JSON.stringify(writes[0].status).length);
  expect(writes[0].status.constraintCount).toBe(1_500);
  expect(writes[0].status.constraints.length).toBeGreaterThan(100);
  expect(JSON.stringify(writes[0]).length).toBeLessThan(600_000);
});

test('a terminating namespace is no error, and another refusal is one', async () => {
  const { put, writer, kube } = cluster();
  put(constraint('a', 'compute'));
  const refusal = (message) => () => Promise.reject(new KubeError(403, { message }));
  kube.create = refusal('unable to create new content in namespace a because it is being terminated');
  await writer().refresh('a');
  kube.create = refusal('RBAC');
  await expect(writer().refresh('a')).rejects.toThrow('RBAC');
});

test('marks that come during or after a write share one more, and a failed write is tried again', async () => {
  const [refreshed, errors] = [[], []];
  const queue = new ReportQueue({
    settings: { reportDebounce: 5, reportWorkers: 3, constraintReportsPerSecond: 1_000 },
    async refresh(namespace) {
      const isFirst = !refreshed.includes(namespace);
      refreshed.push(namespace);
      if (isFirst && namespace === 'failing') throw new Error('no');
      if (isFirst) for (let count = 0; count < 5; count++) queue.mark(namespace);
      return isFirst ? 500 : 0;
    },
    onError: (_, namespace) => errors.push(namespace),
  });
  const stop = new AbortController();
  const running = queue.run(stop.signal);
  for (const namespace of ['busy', 'failing']) queue.mark(namespace);
  await vi.waitFor(() => expect(refreshed.toSorted()).toEqual(['busy', 'busy', 'failing', 'failing']), 30_000);
  stop.abort();
  await running;
  expect(errors).toEqual(['failing']);
});

test('a report takes a turn for each 32 KiB and each 250 ms, and one that needs no write takes none', async () => {
  const reserve = vi.spyOn(RateLimiter.prototype, 'reserve');
  let now = 0;
  vi.spyOn(performance, 'now').mockImplementation(() => now);
  onTestFinished(() => vi.restoreAllMocks());
  const sizes = { small: 500, unchanged: 0, large: 100 * 2 ** 10, slow: 100 * 2 ** 10, stalled: 500 };
  const durations = { unchanged: 600, slow: 600, stalled: 20_000 };
  const queue = new ReportQueue({
    settings: { reportDebounce: 5, reportWorkers: 1, constraintReportsPerSecond: 1_000 },
    refresh: async (namespace) => ((now += durations[namespace] ?? 10), sizes[namespace]),
  });
  const stop = new AbortController();
  const running = queue.run(stop.signal);
  for (const namespace of Object.keys(sizes)) queue.mark(namespace);
  await vi.waitFor(() => expect(reserve.mock.calls.map(([, turns]) => turns)).toEqual([1, 4, 12, 10]), 30_000);
  stop.abort();
  await running;
});
