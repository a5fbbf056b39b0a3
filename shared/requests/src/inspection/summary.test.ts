import fc from 'fast-check';
import { expect, test } from 'vitest';
import { requestId, requestKey, shardOf, shardOfId } from '../subjects.ts';
import { partiesOf, partiesOfKey } from './summary.ts';

const name = fc.string({ unit: fc.constantFrom(...'aZ0-._:=*/> é😀'), minLength: 1, maxLength: 12 });
const namespace = fc.option(name, { nil: undefined });
const parties = fc.record({
  policy: fc
    .record({ namespace, name })
    .map((ref) => ({ ...ref, kind: ref.namespace ? 'Policy' : 'ClusterPolicy' }) as const),
  trigger: fc.record({ apiVersion: fc.constantFrom('v1', 'a.b-c.io/v2'), kind: fc.constant('Thing'), namespace, name }),
});

test('a key gives back the names that made it', () => {
  fc.assert(fc.property(parties, (each) => void expect(partiesOfKey(requestKey(each))).toEqual(partiesOf(each))));
});

test('a hashed or foreign key gives no names', () => {
  const trigger = { apiVersion: 'v1', kind: 'Thing', name: ':'.repeat(253) };
  const hashed = requestKey({ policy: { kind: 'ClusterPolicy', name: 'a' }, trigger });
  for (const key of [hashed, 'a.b', 'kpol/a.', 'kpol/a/b/c.Thing/a']) expect(partiesOfKey(key)).toBeUndefined();
});

test("an id never changes, and tells its key's shard", () => {
  expect(requestId('kpol/bad.Namespace/default')).toBe('be4f0558b8f6');
  fc.assert(
    fc.property(
      name,
      fc.integer({ min: 1, max: 256 }),
      (key, shards) => shardOfId(requestId(key), shards) === shardOf(key, shards),
    ),
  );
});
