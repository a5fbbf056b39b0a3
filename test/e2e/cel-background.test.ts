import { refOf } from '@reeve/api';
import { describe, expect } from 'vitest';
import { celPolicy, matching, NEXT_TO_TRIGGER, ON, template } from '../harness/cel-policies.ts';
import { createAll, eventually, outputsOf, patch, remove, untilAbsent, untilPresent } from '../harness/cluster.ts';
import { CONFIG_MAP, configMap, configMapRef, namespace, trigger } from '../harness/objects.ts';
import { applyPolicy } from '../harness/policies.ts';
import { overhearRequests, ticksPass, untilDrained } from '../harness/requests.ts';
import { testOnStack } from '../harness/test-on-stack.ts';

const test = testOnStack({ args: ['--empty', '--reconcile-period', '2s'] });

const API_VERSION = 'policies.kyverno.io/v1';
const BESIDE = template(NEXT_TO_TRIGGER);

/** A policy for `trigger(name, …)`, with a namespace of its name. */
async function setUp(stack, kind, name, spec, existing = []) {
  const policy = celPolicy(kind, name, spec);
  await stack.kube.apply(namespace(name), 'test');
  await createAll(stack, existing);
  await applyPolicy(stack, policy);
  return { policy, ref: { kind, ...policy.metadata } };
}

const labelling = (value) => [
  {
    patchType: 'ApplyConfiguration',
    applyConfiguration: { expression: `Object{metadata: Object.metadata{labels: {"seen": ${value}}}}` },
  },
];
const seen = (value) => ({ metadata: { labels: { seen: value } } });

describe.concurrent('a GeneratingPolicy', () => {
  test('keeps an output in step with its trigger, repairs it, and takes it along when it goes', async ({ stack }) => {
    const name = 'in-step';
    const { policy } = await setUp(stack, 'GeneratingPolicy', name, {
      evaluation: { synchronize: ON },
      generate: [BESIDE],
    });
    const [first, second] = [trigger(name, 'a'), trigger(name, 'b')];
    await createAll(stack, [first, second]);
    const ref = configMapRef(name, 'a-out');
    const output = await untilPresent(stack, ref, { data: { value: 'first' } });
    await untilPresent(stack, configMapRef(name, 'b-out'));

    await patch(stack, first, { data: { value: 'next' } });
    await untilPresent(stack, ref, { data: { value: 'next' }, metadata: { uid: output.metadata.uid } });
    await remove(stack, output);
    await untilPresent(stack, ref, { data: { value: 'next' } });
    await remove(stack, second);
    await untilAbsent(stack, configMapRef(name, 'b-out'));
    await remove(stack, policy);
    await untilAbsent(stack, ref);
  });

  test('has a copy follow its source as that appears, changes and goes', async ({ stack }) => {
    const name = 'copies';
    const expression =
      'generator.Apply(object.metadata.namespace, [resource.Get("v1", "configmaps", "default", "shared")])';
    const { ref } = await setUp(stack, 'GeneratingPolicy', name, {
      evaluation: { synchronize: ON },
      generate: [{ expression }],
    });
    await stack.kube.create(trigger(name, 'a'));
    await untilDrained(stack, ref);
    const copy = configMapRef(name, 'shared');
    const source = await stack.kube.create(configMap('default', 'shared', { value: 'one' }));
    await untilPresent(stack, copy, { data: { value: 'one' } });
    await patch(stack, source, { data: { value: 'two' } });
    await untilPresent(stack, copy, { data: { value: 'two' } });
    await remove(stack, source);
    await untilAbsent(stack, copy);
  });

  test('that is namespaced covers the existing triggers of its namespace alone', async ({ stack }) => {
    const name = 'confined';
    const spec = {
      evaluation: { generateExisting: ON },
      generate: [template(`name: '(( object.metadata.name ))-out'`)],
    };
    const stranger = configMap('default', 'stranger', { value: 'first' }, { trigger: name });
    await setUp(stack, 'NamespacedGeneratingPolicy', name, spec, [trigger(name, 'old'), stranger]);
    await untilPresent(stack, configMapRef(name, 'old-out'));
    await ticksPass(stack, 1);
    expect((await outputsOf(stack, name, CONFIG_MAP)).map(refOf)).toEqual([configMapRef(name, 'old-out')]);
  });

  test('publishes nothing for an excepted trigger, until the exception goes', async ({ stack }) => {
    const name = 'excepted';
    const exception = await stack.kube.create({
      apiVersion: API_VERSION,
      kind: 'PolicyException',
      metadata: { namespace: 'default', name },
      spec: {
        policyRefs: [{ kind: 'GeneratingPolicy', name }],
        matchConditions: [{ name: 'spared', expression: 'object.metadata.name == "spared"' }],
      },
    });
    const { ref } = await setUp(stack, 'GeneratingPolicy', name, {
      evaluation: { generateExisting: ON },
      generate: [BESIDE],
    });
    const published = await overhearRequests(stack, ref);
    await createAll(stack, [trigger(name, 'spared'), trigger(name, 'other')]);
    await untilPresent(stack, configMapRef(name, 'other-out'));
    await ticksPass(stack, 1);
    expect(published.filter((subject) => subject.includes('spared'))).toEqual([]);
    await remove(stack, exception);
    await untilPresent(stack, configMapRef(name, 'spared-out'));
  });
});

describe.concurrent('a MutatingPolicy with mutateExisting', () => {
  test('patches its targets on a tick, each by a request of its own, and when a trigger is admitted', async ({
    stack,
  }) => {
    const name = 'targets';
    const target = configMap(name, 'target', {}, { target: name });
    const spec = {
      evaluation: { mutateExisting: ON },
      targetMatchConstraints: matching('configmaps', { target: name }),
      mutations: labelling('"yes"'),
    };
    const published = await overhearRequests(stack, { kind: 'MutatingPolicy', name });
    await setUp(stack, 'MutatingPolicy', name, spec, [target]);
    await untilPresent(stack, refOf(target), seen('yes'));
    await patch(stack, target, seen('no'));
    await untilPresent(stack, refOf(target), seen('yes'));
    await stack.kube.create(trigger(name, 'a'));
    await eventually(() => expect(published.some((subject) => subject.endsWith('/a.CREATE'))).toBe(true));
    const triggers = new Set(published.map((subject) => subject.split('.').slice(-2).join(' ')));
    expect([...triggers].sort()).toEqual([
      'ConfigMap/targets/a CREATE',
      'ConfigMap/targets/target sync',
      'ConfigMap/targets/target tick',
    ]);
    expect((await stack.kube.get(configMapRef(name, 'a'))).metadata.labels).toEqual({ trigger: name });
  });

  test('with a target expression runs when it changes and when a trigger does, and never on a tick', async ({
    stack,
  }) => {
    const name = 'expression';
    const target = configMap(name, 'target');
    const spec = {
      evaluation: { mutateExisting: ON },
      targetMatchConstraints: { expression: 'resource.Get("v1", "configmaps", object.metadata.namespace, "target")' },
      mutations: labelling('"yes"'),
    };
    const { ref } = await setUp(stack, 'MutatingPolicy', name, spec, [target, trigger(name, 'a')]);
    await untilPresent(stack, refOf(target), seen('yes'));
    await untilDrained(stack, ref);
    const published = await overhearRequests(stack, ref);
    await patch(stack, target, seen('no'));
    await ticksPass(stack, 2);
    expect(published).toEqual([]);
    await patch(stack, trigger(name, 'a'), { data: { value: 'next' } });
    await untilPresent(stack, refOf(target), seen('yes'));
  });
});
