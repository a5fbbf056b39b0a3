import { expect, test } from 'vitest';
import { generated, generating, holding, matching, OUTPUT, TRIGGER } from '../scene.test-support.ts';

test('when the later of two rules lets go of an output, the earlier takes over in place', async () => {
  const selector = { matchExpressions: [{ key: 'demoted', operator: 'DoesNotExist' }] };
  const later = generating(holding('later'), { name: 'later', match: matching({ selector }) });
  const scene = await generated([generating(holding('earlier')), later]);
  expect(scene.cluster.find(OUTPUT).data).toEqual({ value: 'later' });
  scene.cluster.edit(TRIGGER, (pod) => (pod.metadata.labels.demoted = 'yes'));
  expect(await scene.sync({ rules: [] })).toEqual([`update ${OUTPUT}`]);
  expect(scene.cluster.find(OUTPUT).data).toEqual({ value: 'earlier' });
});

test('an object that was there before keeps its manager', async () => {
  const labels = { 'app.kubernetes.io/managed-by': 'Helm' };
  const scene = await generated(undefined, (cluster) => cluster.put(OUTPUT, { metadata: { labels } }));
  expect(scene.cluster.find(OUTPUT).metadata.labels).toMatchObject(labels);
  scene.cluster.remove(TRIGGER);
  await scene.sync();
  expect(scene.cluster.find(OUTPUT).metadata.labels).toEqual(labels);
});
