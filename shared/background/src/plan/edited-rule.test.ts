import { expect, test } from 'vitest';
import { originOf } from '../outputs/origin.ts';
import { generated, generating, OUTPUT, TRIGGER } from '../scene.test-support.ts';

const CREATED_OTHER = expect.stringMatching(/^create .*other$/);

test('a rule that is edited to name another output releases the old one', async () => {
  const scene = await generated();
  scene.setRules([generating({ name: 'other' })]);
  expect(await scene.sync()).toEqual([CREATED_OTHER, `update ${OUTPUT}`]);
  expect(originOf(scene.cluster.find(OUTPUT))).toBeUndefined();
});

test('a trigger that comes to name another output takes the old one away', async () => {
  const name = `{{ request.object.metadata.labels.output || '${OUTPUT.split('/')[1]}' }}`;
  const scene = await generated([generating({ name })]);
  scene.cluster.edit(TRIGGER, (pod) => (pod.metadata.labels.output = 'other'));
  expect(await scene.sync()).toEqual([CREATED_OTHER, `delete ${OUTPUT}`]);
});
