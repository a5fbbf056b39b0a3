import { expect, test, vi } from 'vitest';
import { Filing } from './filing.ts';

const finding = { policy: 'p', rule: 'r', result: 'pass' };

/** No resource that it is told of exists. */
function filingInVain() {
  const metadataOf = vi.fn(async () => undefined);
  const catalogue = { current: { originOf: () => ({ policy: {}, leftToScans: [] }) } };
  return { metadataOf, filing: new Filing({ kube: { metadataOf }, catalogue }) };
}

function creations(count, { ageMs = 0, nameOf = (index) => `web-${index}` } = {}) {
  return Array.from({ length: count }, (_, index) => ({
    subject: { apiVersion: 'v1', kind: 'Pod', namespace: 'shop', name: nameOf(index), uid: `uid-${index}` },
    at: Date.now() - ageMs,
    awaits: {},
    findings: [finding],
  }));
}

test('attempts to create one object share a read', async () => {
  const { filing, metadataOf } = filingInVain();
  expect(await filing.file(creations(50, { nameOf: () => 'web' }), 'live')).toHaveLength(50);
  expect(metadataOf).toHaveBeenCalledOnce();
});

test('a flood of creations that are never stored waits unread, and each is looked for before it is given up', async () => {
  const { filing, metadataOf } = filingInVain();
  expect(await filing.file(creations(2_000), 'live')).toHaveLength(2_000);
  expect(metadataOf.mock.calls.length).toBeLessThan(1_000);

  metadataOf.mockClear();
  expect(await filing.file(creations(2_000, { ageMs: 61_000 }), 'live')).toEqual([]);
  expect(metadataOf).toHaveBeenCalledTimes(2_000);
});
