import { installNames, KYVERNO_LEASES } from '@reeve/install';
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { LiveHolds } from './live-holds.ts';

const QUOTA = { kind: 'ClusterPolicy', name: 'quota' };

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

function watched() {
  const holds = new LiveHolds('background', installNames({ installName: 'kyverno' }));
  const [pauses, leases] = holds.sources.map(({ sink }) => sink);
  let version = 0;
  const store = (text) => pauses.put({ metadata: { namespace: 'kyverno', name: 'p' }, data: { 'pauses.json': text } });
  const renew = ({ agoMs = 0, holderIdentity = 'pod-1', resourceVersion = String(++version) } = {}) =>
    leases.put({
      metadata: { namespace: 'kyverno', name: KYVERNO_LEASES.background, resourceVersion },
      spec: { holderIdentity, leaseDurationSeconds: 12, renewTime: new Date(Date.now() - agoMs).toISOString() },
    });
  return { holds, store, renew };
}

test('format 1 pauses the policy that it names, and no namesake', () => {
  const { holds, store } = watched();
  store(
    '{"format":1,"pauses":[{"policy":{"kind":"ClusterPolicy","name":"quota"},"since":"2030-01-01T00:00:00Z","reason":"audit"}]}',
  );
  expect(holds.reasonFor(QUOTA)).toBe('ClusterPolicy quota has been paused since 2030-01-01T00:00:00Z: audit');
  const others = [undefined, { ...QUOTA, kind: 'GeneratingPolicy' }, { ...QUOTA, kind: 'Policy', namespace: 'shop' }];
  expect(others.map((policy) => holds.reasonFor(policy))).toEqual([undefined, undefined, undefined]);
});

test.each(['{"format":2,"pauses":[]}', 'no JSON', undefined])('pauses that read %s hold everything', (text) => {
  const { holds, store } = watched();
  store(text);
  expect(holds.reasonFor(QUOTA)).toBe('the pauses in the ConfigMap kyverno/p cannot be read');
});

test("Kyverno's Lease holds until twice its duration has passed with no renewal, whatever Kyverno's clock says", () => {
  const { holds, renew } = watched();
  const heard = [];
  holds.subscribe((current) => heard.push(current.length), new AbortController().signal);
  renew();
  vi.advanceTimersByTime(20_000);
  renew({ agoMs: 3_600_000, resourceVersion: '9' });
  vi.advanceTimersByTime(23_999);
  expect(holds.reasonFor(QUOTA)).toContain('holds the Lease kyverno/kyverno-background-controller');
  // Listed again, which is no renewal.
  renew({ resourceVersion: '9' });
  vi.advanceTimersByTime(1);
  expect([holds.reasonFor(QUOTA), heard]).toEqual([undefined, [1, 0]]);
});

test.each([{ agoMs: 3_600_000 }, { holderIdentity: '' }])('a Lease that is first seen as %o holds nothing', (lease) => {
  const { holds, renew } = watched();
  renew(lease);
  expect(holds.current).toEqual([]);
});

test("an install that is called kyverno has no Lease under a name of Kyverno's", () => {
  const own = Object.values(installNames({ installName: 'kyverno' }).leases);
  const names = own.map((name) => (typeof name === 'string' ? name : name('controller')));
  expect(names.filter((name) => Object.values(KYVERNO_LEASES).includes(name))).toEqual([]);
});
