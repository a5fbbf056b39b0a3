import { KubeError } from '@reeve/kube';
import { expect, test } from 'vitest';
import { locationIn, Locator } from './locate.ts';

const AT = Date.parse('2030-01-01T00:01:00Z');
const POD = { apiVersion: 'v1', kind: 'Pod', namespace: 'shop', name: 'web' };
const LIVE = {
  name: 'web',
  uid: 'u',
  resourceVersion: '5',
  generation: 2,
  labels: { a: 'b' },
  creationTimestamp: '2030-01-01T00:01:00Z',
};
const FOUND = { ...POD, uid: 'u' };
const notice = (uid, awaits, name = 'web') => ({ subject: { ...POD, name, uid }, at: AT, awaits, findings: [] });

test.each([
  ['a creation that is stored', notice('u', {}), LIVE, FOUND],
  ['a creation that is not stored yet', notice('u', {}), undefined, 'pending'],
  ['a creation whose name was taken', notice('other', {}), LIVE, 'pending'],
  ['a mutation of a new object', notice(undefined, {}), LIVE, FOUND],
  [
    'a mutation whose name was taken',
    notice(undefined, {}),
    { ...LIVE, creationTimestamp: '2030-01-01T00:00:00Z' },
    'pending',
  ],
  ['an update that is not stored yet', notice('u', { replacedVersion: '5' }), LIVE, 'pending'],
  ['an update that is stored', notice('u', { replacedVersion: '4', generation: 2, labels: { a: 'b' } }), LIVE, FOUND],
  ['a refused change of the spec', notice('u', { replacedVersion: '4', generation: 3 }), LIVE, 'void'],
  ['a refused change of a label', notice('u', { replacedVersion: '4', labels: { a: 'c' } }), LIVE, 'void'],
  ["a worker's result for an object that has gone", notice('u'), undefined, 'void'],
  ['an object that is going', notice('u'), { ...LIVE, deletionTimestamp: 'now' }, 'void'],
])('%s', (_, given, live, expected) => {
  expect(locationIn(given, live)).toEqual(expected);
});

test('nameless notices get one sibling each, from one list', async () => {
  const claimed = new Set();
  let lists = 0;
  const siblings = [
    ['a', 'web-'],
    ['b', 'other-'],
    ['c', 'web-'],
  ].map(([uid, generateName]) => ({ metadata: { ...LIVE, uid, generateName } }));
  const locator = new Locator(
    { list: async () => (lists++, siblings) },
    ({ uid }) => !claimed.has(uid) && !!claimed.add(uid),
  );
  const found = await Promise.all([1, 2, 3].map(() => locator.locate(notice(undefined, { generateName: 'web-' }, ''))));
  expect([found.map((each) => each.uid ?? each), lists]).toEqual([['a', 'c', 'pending'], 1]);
});

test("for a kind that may not be read, a notice's own UID has to do", async () => {
  const locator = new Locator({ metadataOf: () => Promise.reject(new KubeError(403, {})) }, () => true);
  expect([await locator.locate(notice('u', {})), await locator.locate(notice(undefined, {}))]).toEqual([FOUND, 'void']);
});
