import { expect, test } from 'vitest';
import { originOf } from '../outputs/origin.ts';
import { generated, generating, holding, LABELLED, matching, OUTPUT, TRIGGER } from '../scene.test-support.ts';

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

test('a rule that goes and leaves its output hands it to a claim that waits for it', async () => {
  const waiting = generating({}, { name: 'waiting', match: matching({ names: ['db'] }) });
  const leaving = generating({ orphanDownstreamOnPolicyDelete: true }, { match: matching({ names: ['web'] }) });
  const scene = await generated([leaving, waiting]);
  scene.cluster.put('Pod team/db', LABELLED);
  await scene.sync({ trigger: 'Pod team/db', rules: ['waiting'] });
  scene.setRules([waiting]);
  expect(await scene.sync({ retired: [{ rule: 'rule', keep: true }] })).toEqual([`update ${OUTPUT}`]);
  expect(originOf(scene.cluster.find(OUTPUT)).claims).toMatchObject([{ rule: 'waiting' }]);
});
