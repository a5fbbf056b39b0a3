import { KubeError } from '@reeve/kube';
import { expect, test } from 'vitest';
import { OUTPUT, Scene, TRIGGER } from '../scene.test-support.ts';

const ON = { enabled: true };
const POLICY_LABEL = 'generate.kyverno.io/policy-name';
const COPY = 'Secret team/token';
const SOURCE = 'Secret vault/token';

const data = (name = 'out') =>
  `generator.Apply("team", [{"apiVersion": dyn("v1"), "kind": dyn("ConfigMap"), "metadata": dyn({"name": "${name}"}), "data": dyn({"node": object.?spec.nodeName.orValue("none")})}])`;
const copy = 'generator.Apply("team", [resource.Get("v1", "secrets", "vault", "token")])';

function specOf(expressions, evaluation = { synchronize: ON }, rest = {}) {
  const pods = { apiGroups: [''], apiVersions: ['v1'], resources: ['pods'], operations: ['CREATE', 'UPDATE'] };
  const generate = expressions.map((expression) => ({ expression }));
  return { matchConstraints: { resourceRules: [pods] }, generate, evaluation, ...rest };
}

function sceneOf(...args) {
  const scene = new Scene(null, specOf(...args), 'GeneratingPolicy');
  scene.cluster.put(SOURCE, { data: { value: 'YQ==' } });
  return scene;
}

test("an output has a GeneratingPolicy's labels, which name the trigger and no rule", async () => {
  const scene = sceneOf([data()]);
  await scene.admit();
  expect(scene.cluster.find(OUTPUT).metadata.labels).toEqual({
    'app.kubernetes.io/managed-by': 'kyverno',
    [POLICY_LABEL]: 'policy',
    'generate.kyverno.io/trigger-group': '',
    'generate.kyverno.io/trigger-version': 'v1',
    'generate.kyverno.io/trigger-kind': 'Pod',
    'generate.kyverno.io/trigger-namespace': 'team',
    'generate.kyverno.io/trigger-name': 'web',
    'generate.kyverno.io/trigger-uid': scene.cluster.find(TRIGGER).metadata.uid,
  });
});

test('an edit that names another output replaces the old one', async () => {
  const scene = sceneOf([data()]);
  await scene.admit();
  scene.setRules(null, specOf([data('new')]));
  expect(await scene.sync()).toEqual(['create ConfigMap team/new', `delete ${OUTPUT}`]);
});

test('a source that goes takes its copy and nothing else, and the copy returns with it', async () => {
  const scene = sceneOf([copy, data()]);
  await scene.admit();
  scene.cluster.remove(SOURCE);
  expect(await scene.sync()).toEqual([`delete ${COPY}`]);
  expect(scene.result.rules[0].reads).toMatchObject([{ name: 'token', version: '' }]);
  scene.cluster.put(SOURCE);
  expect(await scene.sync()).toEqual([`create ${COPY}`]);
});

test.each([403, 500])('a source that cannot be read, with %i, takes nothing', async (status) => {
  const guarded = `resource.Get("v1", "secrets", "vault", "token") == null || ${copy}`;
  for (const expression of [copy, guarded, `${copy} || true`]) {
    const scene = sceneOf([expression]);
    await scene.admit();
    scene.cluster.intercept = (verb, name) => {
      if (name === 'token') throw new KubeError(status, { message: 'no answer' });
    };
    expect(await scene.sync()).toEqual(['failed: no answer']);
    expect(scene.cluster.find(COPY)).toBeDefined();
  }
});

test('a source whose API group is away is not taken for missing', async () => {
  const exists = 'resource.Get("example.com/v1", "plans", "vault", "gold") != null';
  const scene = sceneOf([data()]);
  await scene.admit();
  scene.setRules(null, specOf([`${exists} && ${data()}`]));
  scene.cluster.discovery.requireAnswering = (group) => {
    throw new Error(`${group} is away`);
  };
  expect(await scene.sync()).toEqual(['failed: example.com is away']);
});

test('past 200 reads, a result records their kinds alone', async () => {
  const reading = (count) => `lists.range(${count}).all(i, resource.Get("v1", "secrets", "vault", string(i)) == null)`;
  const scene = sceneOf([reading(200)]);
  await scene.admit();
  expect(scene.result.rules[0].reads).toHaveLength(200);
  scene.setRules(null, specOf([reading(201)]));
  await scene.sync();
  expect(scene.result.rules[0].reads).toEqual([{ apiVersion: 'v1', kind: 'Secret', version: '*' }]);
});

test('without synchronize, a missing source is a failure', async () => {
  const scene = sceneOf([copy], {});
  scene.cluster.remove(SOURCE);
  expect(await scene.admit()).toEqual([`failed: the source ${SOURCE} does not exist`]);
});

test('data goes with the policy, and a copy stays', async () => {
  const scene = sceneOf([copy, data()]);
  await scene.admit();
  scene.deletePolicy();
  expect(await scene.sync({ retired: [{ rule: '', keep: false }] })).toEqual([`delete ${OUTPUT}`]);
});

test.each([
  ["someone else's object is left alone", {}, []],
  [
    "a classic policy's output of the same name is left alone",
    { [POLICY_LABEL]: 'policy', 'generate.kyverno.io/rule-name': 'a' },
    [],
  ],
  ['an output that Kyverno made is taken over', { [POLICY_LABEL]: 'policy' }, [`update ${OUTPUT}`]],
])('%s', async (_, labels, writes) => {
  const scene = sceneOf([data()]);
  scene.cluster.put(OUTPUT, { metadata: { labels } });
  expect(await scene.admit()).toEqual(writes);
});

test('says which object is in the way of an output, and no more once it has gone', async () => {
  const scene = sceneOf([data(), data('other')]);
  scene.cluster.put(OUTPUT);
  expect(await scene.admit()).toEqual(['create ConfigMap team/other']);
  scene.cluster.remove(OUTPUT);
  expect(await scene.sync()).toEqual([`create ${OUTPUT}`]);
  expect(scene.notes).toEqual([`: ${OUTPUT} exists and was not made by this policy, so it is left as it is`]);
});

test('without synchronize, an update of the trigger rewrites the output, and a tick does not', async () => {
  const scene = sceneOf([data()], { generateExisting: ON });
  await scene.admit();
  const oldObject = scene.cluster.find(TRIGGER);
  scene.cluster.edit(TRIGGER, (pod) => (pod.spec = { nodeName: 'b' }));
  expect(await scene.sync({ cause: 'tick', rules: [''] })).toEqual([]);
  expect(await scene.admit('UPDATE', { oldObject })).toEqual([`update ${OUTPUT}`]);
  expect(scene.cluster.find(OUTPUT).data).toEqual({ node: 'b' });
});

test.each([{}, { synchronize: ON }])("an exception's values reach the conditions, with %j", async (evaluation) => {
  const matchConditions = [{ name: 'allowed', expression: 'object.metadata.name in exceptions.allowedValues' }];
  const scene = sceneOf([data()], evaluation, { matchConditions });
  expect(await scene.admit()).toEqual([]);
  scene.except('policies.kyverno.io/v1', {
    policyRefs: [{ kind: 'GeneratingPolicy', name: 'policy' }],
    matchConditions: [{ name: 'labelled', expression: 'object.metadata.labels.want == "yes"' }],
    allowedValues: ['web'],
  });
  expect(await scene.admit()).toEqual([`create ${OUTPUT}`]);
});
