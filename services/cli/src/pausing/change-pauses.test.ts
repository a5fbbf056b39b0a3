import { KubeError } from '@reeve/kube';
import { beforeEach, expect, test, vi } from 'vitest';
import { printLines } from '../output.ts';
import { pauseWrites } from './change-pauses.ts';

vi.mock('../output.ts');
beforeEach(() => vi.clearAllMocks());

const forbidden = () => Promise.reject(new KubeError(403, { message: 'forbidden' }));

/** Resolves with what is printed. */
async function pause(name, reads) {
  const kube = { get: async () => undefined, create: async (object) => object, ...reads };
  const installation = {
    kube,
    names: { namespace: 'reeve', pauses: 'pauses' },
    requireInstalled: async () => undefined,
  };
  await pauseWrites(installation, [name], {});
  return printLines.mock.calls.flat(2);
}

test('needs no right to read policies', async () => {
  expect(await pause('quota', { metadataOf: forbidden, list: forbidden })).toEqual(['Paused: ClusterPolicy quota']);
});

test('a name that misses its policy says how to name the ones that go on writing', async () => {
  const stored = { GeneratingPolicy: [{ metadata: {} }], Policy: [{ metadata: { namespace: 'shop' } }] };
  const list = async ({ kind, name }) => (name === 'quota' && stored[kind]) || forbidden();
  expect(await pause('quota', { metadataOf: async () => undefined, list })).toEqual([
    'Paused: ClusterPolicy quota',
    'There is no ClusterPolicy quota now: the pause holds for any that is created.',
    'It holds no other policy of that name: write shop/quota for Policy shop/quota.',
    'It holds no other policy of that name: write gpol:quota for GeneratingPolicy quota.',
  ]);
});
