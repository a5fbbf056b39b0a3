import { expect, test } from 'vitest';
import { objectOf } from '../cluster.test-support.ts';
import { generating, holding, LABELLED, OUTPUT, Scene, TRIGGER } from '../scene.test-support.ts';
import { snapshotOf } from '../select/snapshot.ts';

const RULE = generating({ generateExisting: true, ...holding('{{ request.object.spec.nodeName }}') });

/** The trigger is listed on one node, and then moves to another. Resolves with the node that the output names. */
async function fanOut(prepare = () => undefined) {
  const scene = new Scene([RULE]);
  scene.undisturbed = true;
  scene.listingHolds = true;
  const listed = scene.cluster.put(TRIGGER, { ...LABELLED, spec: { nodeName: 'listed' } });
  const request = {
    rules: ['rule'],
    outputs: [],
    listed: { at: Date.now(), trigger: snapshotOf(scene.policy, ['rule'], listed) },
  };
  scene.cluster.put(TRIGGER, { ...LABELLED, spec: { nodeName: 'live' } });
  prepare(scene, request);
  const calls = [];
  scene.cluster.intercept = (verb, name) => calls.push(`${verb} ${name}`);
  await scene.sync(request);
  return { scene, calls, value: scene.cluster.find(OUTPUT).data.value };
}

test('a first run creates from the listed trigger, and reads neither it nor the output', async () => {
  const { calls, value, scene } = await fanOut();
  expect([value, calls]).toEqual(['listed', ['get clusterpolicies.kyverno.io', 'create out']]);
  expect(await scene.admit('UPDATE', { oldObject: scene.cluster.find(TRIGGER) })).toEqual([`update ${OUTPUT}`]);
  expect(scene.cluster.find(OUTPUT).data.value).toBe('live');
});

const exception = {
  exceptions: [{ policyName: 'policy', ruleNames: ['rule'] }],
  match: { any: [{ resources: { kinds: ['Pod'], names: ['other'] } }] },
};

test.each([
  ['the trigger has run since', (scene) => (scene.undisturbed = false)],
  ['the list no longer holds', (scene) => (scene.listingHolds = false)],
  ['the output is there after all', (scene) => scene.cluster.put(OUTPUT)],
  ['an exception names the rule', (scene) => scene.except('kyverno.io/v2', exception)],
  [
    'the policy has changed',
    (scene, request) => (request.policy = { ...scene.ref, uid: scene.policy.uid, generation: 0 }),
  ],
])('the trigger is read live when %s', async (_, prepare) => {
  expect((await fanOut(prepare)).value).toBe('live');
});

test('a snapshot holds what the rules read, and is not made of a Secret or of something large', () => {
  const { policy } = new Scene([RULE]);
  const spec = { nodeName: 'a', hostname: 'unread' };
  expect(snapshotOf(policy, ['rule'], objectOf(TRIGGER, { spec }))).toEqual({
    metadata: { name: 'web', namespace: 'team' },
    spec: { nodeName: 'a' },
  });
  expect(snapshotOf(policy, ['rule'], objectOf('Secret team/web'))).toBeUndefined();
  expect(snapshotOf(policy, ['rule'], objectOf(TRIGGER, { spec: { nodeName: 'a'.repeat(3_000) } }))).toBeUndefined();
});

test('a rule that covers only new triggers reads them live, so that their updates merge into one write', () => {
  const { policy } = new Scene([generating(holding('{{ request.object.spec.nodeName }}'))]);
  expect(snapshotOf(policy, ['rule'], objectOf(TRIGGER, { spec: { nodeName: 'a' } }))).toBeUndefined();
});
