import { expect, test } from 'vitest';
import { generated, generating, OUTPUT, Scene, TRIGGER } from '../scene.test-support.ts';

const API_VERSION = 'kyverno.io/v2';
const excusing = (name) => ({
  exceptions: [{ policyName: 'policy', ruleNames: ['rule'] }],
  match: { any: [{ resources: { kinds: ['Pod'], names: [name] } }] },
});

test.each([true, false])('an exception keeps work from being published (synchronize: %s)', async (synchronize) => {
  const scene = new Scene([generating({ synchronize })]);
  const object = scene.cluster.find(TRIGGER);
  scene.except(API_VERSION, excusing('web'));
  expect(await scene.review('CREATE', { object })).toEqual([]);
  scene.except(API_VERSION, excusing('other'));
  expect(await scene.admit()).toEqual([`create ${OUTPUT}`]);
});

test('an exception that comes later neither repairs nor deletes an output, until it goes', async () => {
  const scene = await generated();
  scene.except(API_VERSION, excusing('web'));
  scene.cluster.edit(OUTPUT, (output) => (output.data.size = 'huge'));
  expect(await scene.sync()).toEqual([]);
  scene.except(API_VERSION);
  expect(await scene.sync()).toEqual([`update ${OUTPUT}`]);
});

test("an excepted trigger's outputs still go with it", async () => {
  const scene = await generated();
  scene.except(API_VERSION, excusing('web'));
  const oldObject = scene.cluster.find(TRIGGER);
  scene.cluster.remove(TRIGGER);
  expect(await scene.admit('DELETE', { object: null, oldObject })).toEqual([`delete ${OUTPUT}`]);
});
