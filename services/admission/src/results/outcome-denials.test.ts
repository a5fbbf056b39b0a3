import { expect, test } from 'vitest';
import { denialOf } from './outcome-denials.ts';

test("a denial's record stays small, whatever names the object gives itself and its owner", () => {
  const name = 'x'.repeat(100_000);
  const ownerReferences = [{ apiVersion: 'apps/v1', kind: 'ReplicaSet', name, controller: true }];
  const input = {
    resource: { group: '', version: 'v1', kind: 'Pod' },
    namespace: 'shop',
    name,
    object: { metadata: { generateName: name, ownerReferences } },
    request: { operation: 'CREATE' },
  };
  const { subject, owner } = denialOf({ input, results: [] });
  expect([subject.name.length, subject.generateName.length, owner]).toEqual([253, 253, undefined]);
});
