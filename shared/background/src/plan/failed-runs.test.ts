import { KubeError } from '@reeve/kube';
import { expect, test } from 'vitest';
import { refTo } from '../cluster.test-support.ts';
import { ancestorsOf } from '../outputs/origin.ts';
import { generated, generating, matching, OUTPUT, Scene, TRIGGER } from '../scene.test-support.ts';

function refuse(cluster, refused, status, message) {
  cluster.intercept = (verb) => {
    if (verb === refused) throw new KubeError(status, { message });
  };
}

test('a repair that fails once is still done by its retry', async () => {
  const scene = await generated();
  scene.cluster.remove(OUTPUT);
  refuse(scene.cluster, 'create', 500, 'not now');
  expect(await scene.sync()).toEqual([expect.stringMatching(/^failed: .*not now/)]);
  scene.cluster.intercept = () => undefined;
  expect(await scene.sync()).toEqual([`create ${OUTPUT}`]);
});

test('a key that the rule drops from an immutable output parks the request, each time', async () => {
  const scene = await generated([generating({ data: { data: { a: '1', b: '2' } } })]);
  scene.setRules([generating({ data: { data: { a: '1' } } })]);
  refuse(scene.cluster, 'update', 422, 'data: Forbidden: field is immutable');
  for (let run = 0; run < 2; run++) expect(await scene.sync()).toEqual([expect.stringMatching(/^parked: .*data/)]);
});

test("who created a trigger's predecessor is not applied to the trigger", async () => {
  const scene = new Scene([generating({ data: { data: { owner: '{{ request.userInfo.username }}' } } })]);
  const object = scene.cluster.find(TRIGGER);
  scene.cluster.remove(TRIGGER);
  scene.cluster.put(TRIGGER, { metadata: { labels: object.metadata.labels } });
  await scene.admit('CREATE', { object });
  expect(scene.cluster.find(OUTPUT)).toBeUndefined();
});

test('ticks do not repeat a patch that holds the time, even when another has replaced it', async () => {
  const patchStrategicMerge = { data: { at: '{{ time_now_utc() }}' } };
  const mutate = { targets: [refTo(OUTPUT)], patchStrategicMerge, mutateExistingOnPolicyUpdate: true };
  const rules = [{ name: 'rule', match: matching(), mutate }];
  const scene = new Scene(rules);
  scene.cluster.put(OUTPUT);
  expect(await scene.sync({ rules: ['rule'] })).toEqual([`mutate ${OUTPUT}`]);
  scene.cluster.edit(OUTPUT, (target) => (target.data.at = 'by another trigger'));
  expect(await scene.sync({ rules: ['rule'], cause: 'tick' })).toEqual([]);
  scene.setRules(rules);
  expect(await scene.sync({ rules: ['rule'] })).toEqual([`mutate ${OUTPUT}`]);
});

test('an output remembers every policy that led to its trigger', async () => {
  const claim = { policy: { kind: 'ClusterPolicy', name: 'parent' }, rule: 'r', trigger: refTo(OUTPUT), fate: 'keep' };
  const claims = [{ ...claim, definition: 'd', ancestors: ['kpol/grandparent'] }];
  const annotations = {
    'reeve.io/origin': JSON.stringify({ format: 1, object: 'Pod/team/web', created: true, claims }),
  };
  const scene = await generated(undefined, (cluster) =>
    cluster.edit(TRIGGER, (pod) => (pod.metadata.annotations = annotations)),
  );
  expect(ancestorsOf(scene.cluster.find(OUTPUT))).toEqual(['kpol/grandparent', 'kpol/parent', 'kpol/policy']);
});

test("a tick that waited behind the output's creation does not try to create it again", async () => {
  const scene = await generated();
  const verbs = [];
  scene.cluster.intercept = (verb) => void verbs.push(verb);
  await scene.sync({ cause: 'tick', rules: ['rule'], outputs: [] });
  expect(new Set(verbs)).toEqual(new Set(['get']));
});
