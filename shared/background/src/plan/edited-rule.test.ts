import { expect, test } from 'vitest';
import { originOf } from '../outputs/origin.ts';
import { generated, generating, OUTPUT } from '../scene.test-support.ts';

async function renameOutput(fields) {
  const scene = await generated([generating(fields)]);
  scene.setRules([generating({ ...fields, name: 'other' })]);
  return { scene, writes: await scene.sync() };
}

test('a rule that is edited to name another output deletes the old one', async () => {
  const { writes } = await renameOutput({});
  expect(writes).toEqual([expect.stringMatching(/^create .*other$/), `delete ${OUTPUT}`]);
});

test('an output that would outlive its rule is released instead', async () => {
  const { scene, writes } = await renameOutput({ orphanDownstreamOnPolicyDelete: true });
  expect(writes).toEqual([expect.stringMatching(/^create .*other$/), `update ${OUTPUT}`]);
  expect(originOf(scene.cluster.find(OUTPUT))).toBeUndefined();
});
