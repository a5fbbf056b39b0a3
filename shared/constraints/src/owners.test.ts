import { expect, test } from 'vitest';
import { topOwnerOf } from './owners.ts';

const ref = (kind, name) => ({ apiVersion: 'v1', kind, namespace: 'shop', name });
const stored = {
  'web-1': { uid: 'a', namespace: 'shop', ownerReferences: [{ ...ref('Deployment', 'web'), controller: true }] },
  web: { uid: 'b' },
  bank: { uid: 'c' },
};
const kube = {
  discovery: { resolve: async ({ kind }) => ({ namespaced: kind !== 'Namespace' }) },
  metadataOf: async ({ name }) => stored[name],
};

test('the top owner is found with its uid, but a reference to another Namespace tells nothing of it', async () => {
  expect(await topOwnerOf(kube, ref('ReplicaSet', 'web-1'))).toEqual({ ...ref('Deployment', 'web'), uid: 'b' });
  expect(await topOwnerOf(kube, ref('Namespace', 'bank'))).toEqual(ref('Namespace', 'bank'));
});
