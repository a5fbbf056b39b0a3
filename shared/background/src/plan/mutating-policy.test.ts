import { parseConfiguration } from '@reeve/configuration';
import { expect, test } from 'vitest';
import { Scene, TRIGGER } from '../scene.test-support.ts';
import { rulesForExisting } from '../select/existing.ts';
import { Screening } from '../select/screening.ts';

const [FIRST, SECOND] = ['ConfigMap team/first', 'ConfigMap team/second'];
const rulesFor = (resource, operation = 'CREATE') => ({
  resourceRules: [{ apiGroups: [''], apiVersions: ['v1'], resources: [resource], operations: [operation] }],
});
const expression = 'Object{metadata: Object.metadata{labels: {"seen": "yes"}}}';

function sceneOf(fields = {}) {
  const spec = {
    evaluation: { mutateExisting: { enabled: true } },
    matchConstraints: rulesFor('pods'),
    targetMatchConstraints: rulesFor('configmaps'),
    mutations: [{ patchType: 'ApplyConfiguration', applyConfiguration: { expression } }],
    ...fields,
  };
  const scene = new Scene(null, spec, 'MutatingPolicy');
  for (const target of [FIRST, SECOND]) scene.cluster.put(target, { data: { name: target } });
  return scene;
}

const tick = (scene, trigger) => scene.sync({ cause: 'tick', trigger, rules: ['targets'] });

test('a trigger patches every target, and a tick only the one that it names', async () => {
  expect(await sceneOf().admit()).toEqual([`mutate ${FIRST}`, `mutate ${SECOND}`]);
  expect(await tick(sceneOf(), SECOND)).toEqual([`mutate ${SECOND}`]);
});

test('an exception is asked about each target, and not about the trigger', async () => {
  const scene = sceneOf();
  scene.except('policies.kyverno.io/v1', {
    policyRefs: [{ kind: 'MutatingPolicy', name: 'policy' }],
    matchConditions: [{ name: 'first', expression: `object.data.name == "${FIRST}"` }],
  });
  expect(await scene.admit()).toEqual([`mutate ${SECOND}`]);
  expect(await tick(scene, FIRST)).toEqual([]);
});

test('a resource filter hides a target', async () => {
  const scene = sceneOf();
  scene.configuration = parseConfiguration({ resourceFilters: '[ConfigMap,team,first]' });
  expect(await scene.admit()).toEqual([`mutate ${SECOND}`]);
});

test('a target expression runs for existing triggers, though the policy names UPDATE alone', async () => {
  const scene = sceneOf({
    matchConstraints: rulesFor('pods', 'UPDATE'),
    targetMatchConstraints: { expression: 'resource.Get("v1", "configmaps", "team", "first")' },
  });
  const screening = new Screening(scene.cluster, [], () => undefined);
  const pass = { screening, policyChanged: true, configuration: { current: scene.configuration } };
  const rules = await rulesForExisting(scene.policy, scene.cluster.find(TRIGGER), pass);
  expect(await scene.sync({ rules })).toEqual([`mutate ${FIRST}`]);
});
