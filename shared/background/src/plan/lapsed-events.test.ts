import { KubeError } from '@reeve/kube';
import { expect, test } from 'vitest';
import { refTo } from '../cluster.test-support.ts';
import { generating, holding, matching, OUTPUT, Scene, TRIGGER } from '../scene.test-support.ts';

const FAILED = [expect.stringMatching(/^failed: /)];
const patching = (targets, operations = ['CREATE']) => ({
  name: 'rule',
  match: matching({ operations }),
  mutate: { targets: targets.map(refTo), patchStrategicMerge: { data: { seen: 'yes' } } },
});

/** Admits an operation, and gives what runs its request. */
async function admitted(scene, operation = 'CREATE') {
  const pod = scene.cluster.find(TRIGGER);
  const [{ request }] = await scene.review(operation, operation === 'DELETE' ? { oldObject: pod } : { object: pod });
  return (fields = {}) => scene.sync({ ...request, trigger: TRIGGER, ...fields });
}

test.each([
  ['source', generating({ synchronize: false, clone: { namespace: 'shared', name: 'absent' } })],
  ['target', patching([OUTPUT])],
])('an event waits for a missing %s only while its trigger exists', async (_, rule) => {
  const scene = new Scene([rule]);
  const run = await admitted(scene);
  expect(await run()).toEqual(FAILED);
  scene.cluster.remove(TRIGGER);
  expect([await run(), scene.notes]).toEqual([[], [expect.stringContaining('waits no longer')]]);
});

test('a deletion waits for a missing target until it has been parked', async () => {
  const scene = new Scene([patching([OUTPUT], ['DELETE'])]);
  const run = await admitted(scene, 'DELETE');
  scene.cluster.remove(TRIGGER);
  const failure = { attempts: 15, dueAt: 0, since: 0, message: '', parked: false };
  expect(await run({ failure })).toEqual(FAILED);
  expect(await run({ failure: { ...failure, parked: true } })).toEqual([]);
});

test('a target that cannot be read is still patched in the end, though another is missing', async () => {
  const scene = new Scene([patching([OUTPUT, 'ConfigMap team/other'])]);
  const run = await admitted(scene);
  scene.cluster.remove(TRIGGER);
  scene.cluster.put('ConfigMap team/other');
  scene.cluster.intercept = (_, name) => {
    if (name === 'other') throw new KubeError(403, { message: 'forbidden' });
  };
  expect(await run()).toEqual(FAILED);
  scene.cluster.intercept = () => undefined;
  expect(await run()).toEqual(['mutate ConfigMap team/other']);
});

test('a fault of the rule stays visible when the trigger is gone', async () => {
  const scene = new Scene([generating({ synchronize: false, ...holding('{{ request.object.absent.field }}') })]);
  const run = await admitted(scene);
  scene.cluster.remove(TRIGGER);
  expect(await run()).toEqual(FAILED);
});
