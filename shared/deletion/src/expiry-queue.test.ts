import { KubeError } from '@reeve/kube';
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { ExpiryQueue } from './expiry-queue.ts';
import { TTL_LABEL } from './ttl-label.ts';

const DAY = 86_400_000;
const creationTimestamp = '2030-01-01T00:00:00Z';

beforeEach(() => void vi.useFakeTimers({ now: Date.parse(creationTimestamp) }));
afterEach(() => void vi.useRealTimers());

const pod = (name, ttl, more = {}) => ({
  apiVersion: 'v1',
  kind: 'Pod',
  metadata: { name, uid: name, resourceVersion: '1', creationTimestamp, labels: { [TTL_LABEL]: ttl }, ...more },
});

function start(refusals = {}) {
  const [tried, told, stop] = [[], [], new AbortController()];
  const kube = {
    async delete({ metadata: { name, resourceVersion } }, { propagationPolicy }) {
      tried.push([name, resourceVersion, propagationPolicy].filter(Boolean).join(' '));
      const status = refusals[name]?.shift();
      if (status) throw new KubeError(status, {});
      return true;
    },
  };
  const tell =
    (what) =>
    ({ metadata }) =>
      told.push(`${what} ${metadata.name}`);
  const observer = { onDeleted: tell('deleted'), onFailed: tell('failed'), onUnreadable: tell('unreadable') };
  return { sink: new ExpiryQueue(kube, observer, stop.signal).sink, tried, told, stop };
}

test('an object goes when its time comes, even past the longest timer, and as its annotation says', async () => {
  const { sink, tried } = start();
  sink.put(pod('a', '30d', { annotations: { 'cleanup.kyverno.io/propagation-policy': 'Orphan' } }));
  await vi.advanceTimersByTimeAsync(30 * DAY - 1);
  expect(tried).toEqual([]);
  await vi.advanceTimersByTimeAsync(1);
  expect(tried).toEqual(['a 1 Orphan']);
});

test('only the latest version counts', async () => {
  const { sink, tried, told } = start();
  for (const name of ['extended', 'unlabelled', 'garbled', 'going']) sink.put(pod(name, '1m'));
  sink.put(pod('extended', '2m', { resourceVersion: '2' }));
  sink.remove(pod('unlabelled', '1m'));
  for (const resourceVersion of ['2', '3']) sink.put(pod('garbled', '1x', { resourceVersion }));
  sink.put(pod('going', '1m', { deletionTimestamp: creationTimestamp }));
  await vi.advanceTimersByTimeAsync(DAY);
  expect([tried, told]).toEqual([['extended 2'], ['unreadable garbled', 'deleted extended']]);
});

test('a refusal is tried again and holds up no other, and a conflict is no failure', async () => {
  const { sink, told } = start({ refused: [403, 500], changed: [409] });
  for (const name of ['refused', 'changed', 'free']) sink.put(pod(name, '1s'));
  await vi.advanceTimersByTimeAsync(1_000);
  expect(told).toEqual(['failed refused', 'deleted free']);
  sink.put(pod('changed', '1h', { resourceVersion: '2' }));
  await vi.advanceTimersByTimeAsync(3_000);
  expect(told.slice(2)).toEqual(['failed refused', 'deleted refused']);
});

test('it leaves no timer when it is stopped', () => {
  const { sink, stop } = start();
  sink.put(pod('a', '1h'));
  expect(vi.getTimerCount()).toBe(1);
  stop.abort();
  expect(vi.getTimerCount()).toBe(0);
});
