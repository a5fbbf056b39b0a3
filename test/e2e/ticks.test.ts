import { refOf } from '@reeve/api';
import { describe, expect } from 'vitest';
import {
  eventually,
  namesOf,
  outputsOf,
  patch,
  remove,
  untilAbsent,
  untilPresent,
  writesTo,
} from '../harness/cluster.ts';
import { CEL, FAMILIES, setUpIn } from '../harness/families.ts';
import {
  CONFIG_MAP,
  configMap,
  configMapRef,
  namespace,
  numbered,
  SECRET,
  secretRef,
  trigger,
} from '../harness/objects.ts';
import { grant } from '../harness/permissions.ts';
import { applyPolicy, copyValue, setUpPolicy, TRIGGER_NAME } from '../harness/policies.ts';
import {
  completed,
  overhearRequests,
  overhearTransitions,
  requestsOf,
  ticksPass,
  untilDrained,
} from '../harness/requests.ts';
import { testOnStack } from '../harness/test-on-stack.ts';
import { until } from '../harness/until.ts';

const test = testOnStack({ args: ['--empty', '--reconcile-period', '1s'] });

/** Resolves once each trigger has been run for `count` more ticks. */
async function ticksRun(stack, policy, triggers, count) {
  const transitions = await overhearTransitions(stack, policy);
  const runsOf = (name) =>
    completed(transitions).filter(({ cause, trigger }) => cause === 'tick' && trigger.name === name);
  await eventually(() => triggers.forEach((name) => expect(runsOf(name).length).toBeGreaterThanOrEqual(count)));
}

describe.concurrent('with a tick every second', () => {
  test.for(FAMILIES)('a $family output follows its trigger and its policy in place', async (family, { stack }) => {
    const name = `in-place-${family.family}`;
    const version = (prefix) => ({
      triggerKind: 'Namespace',
      synchronize: true,
      outputs: [{ name: 'team', data: { value: `${prefix}-${family.field('metadata.labels.team')}` } }],
    });
    const { ref: policy } = await setUpIn(stack, family, name, version('old'));
    const home = await stack.kube.create(namespace(`${name}-home`, { trigger: name, team: 'red' }));
    const ref = configMapRef(`${name}-home`, 'team');
    const { uid } = (await untilPresent(stack, ref, { data: { value: 'old-red' } })).metadata;

    const relabelled = await patch(stack, home, { metadata: { labels: { team: 'blue' } } });
    await untilPresent(stack, ref, { data: { value: 'old-blue' } });
    await stack.kube.update(relabelled);
    await applyPolicy(stack, family.policy(name, version('new')));
    const last = await untilPresent(stack, ref, { data: { value: 'new-blue' } });
    await ticksRun(stack, policy, [`${name}-home`], 2);

    expect(last.metadata.uid).toBe(uid);
    expect(await stack.kube.get(ref)).toEqual(last);
  });

  test("the server's defaults and another controller's annotation cause no write", async ({ stack }) => {
    const kind = { apiVersion: 'v1', kind: 'LimitRange' };
    const outputs = [{ ...kind, spec: { limits: [{ type: 'Container', max: { cpu: '2000m' } }] } }];
    const defaulted = { spec: { limits: [{ max: { cpu: '2' }, default: { cpu: '2' } }] } };
    const expectRest = async (family) => {
      const name = `defaults-${family.family}`;
      const { ref } = await setUpIn(stack, family, name, { synchronize: true, outputs });
      await stack.kube.create(trigger(name, 'a'));
      const output = await untilPresent(stack, { ...kind, namespace: name, name: 'a-out' }, defaulted);
      const annotated = await patch(stack, output, { metadata: { annotations: { 'example.com/seen': 'yes' } } });
      await ticksRun(stack, ref, ['a'], 3);
      expect(await stack.kube.get(refOf(output))).toEqual(annotated);
    };
    await Promise.all(FAMILIES.map(expectRest));
    expect(await writesTo(stack, 'limitranges'), "each family's creation and annotation").toBe(4);
  });

  test('the token that the cluster puts in a Secret is left there', async ({ stack }) => {
    const name = 'token';
    await grant(stack, 'secrets');
    const annotations = { 'kubernetes.io/service-account.name': 'robot' };
    const data = { type: 'kubernetes.io/service-account-token', metadata: { annotations } };
    await setUpPolicy(stack, name, [copyValue({ ...SECRET, synchronize: true, data })]);
    await stack.kube.create({ apiVersion: 'v1', kind: 'ServiceAccount', metadata: { namespace: name, name: 'robot' } });
    await stack.kube.create(trigger(name, 'a'));
    const filled = await untilPresent(stack, secretRef(name, 'a-out'), { data: { token: expect.any(String) } });
    await ticksRun(stack, name, ['a'], 3);
    expect(await stack.kube.get(refOf(filled))).toEqual(filled);
  });

  test('a one-off GeneratingPolicy publishes nothing, and its output does not come back', async ({ stack }) => {
    const name = 'one-off-cel';
    const { ref } = await setUpIn(stack, CEL, name, {});
    await stack.kube.create(trigger(name, 'a'));
    const output = await untilPresent(stack, configMapRef(name, 'a-out'));
    await untilDrained(stack, ref);

    const published = await overhearRequests(stack, ref);
    await remove(stack, output);
    await ticksPass(stack, 3);
    expect(published).toEqual([]);
    expect(await stack.kube.get(refOf(output))).toBeUndefined();
  });

  test('50 triggers at once each add to one ConfigMap under a MutatingPolicy', async ({ stack }) => {
    const name = 'append-cel';
    const ref = { kind: 'MutatingPolicy', name };
    await stack.kube.create(namespace(name));
    const list = await stack.kube.create(configMap(name, 'list', { start: 'yes' }));
    await applyPolicy(stack, {
      apiVersion: 'policies.kyverno.io/v1',
      kind: ref.kind,
      metadata: { name },
      spec: {
        evaluation: { mutateExisting: { enabled: true } },
        matchConstraints: CEL.policy(name, {}).spec.matchConstraints,
        targetMatchConstraints: { expression: `resource.Get("v1", "configmaps", "${name}", "list")` },
        mutations: [
          {
            patchType: 'ApplyConfiguration',
            applyConfiguration: { expression: 'Object{data: {request.name: "yes"}}' },
          },
        ],
      },
    });
    const names = numbered('entry', 50);

    await Promise.all(names.map((each) => stack.kube.create(trigger(name, each))));
    await untilDrained(stack, ref);
    expect(Object.keys((await stack.kube.get(refOf(list))).data).sort()).toEqual(['start', ...names].sort());
  });

  test('one-off rules publish nothing, and what they did is not done again', async ({ stack }) => {
    const name = 'one-off';
    const targets = [{ ...CONFIG_MAP, namespace: name, name: 'target' }];
    await setUpPolicy(stack, name, [
      copyValue(),
      { mutate: { targets, patchStrategicMerge: { data: { seen: 'yes' } } } },
    ]);
    const target = await stack.kube.create(configMap(name, 'target'));
    await stack.kube.create(trigger(name, 'a'));
    const output = await untilPresent(stack, configMapRef(name, 'a-out'));
    await untilPresent(stack, refOf(target), { data: { seen: 'yes' } });
    await untilDrained(stack, name);

    const published = await overhearRequests(stack, name);
    await remove(stack, output);
    const undone = await patch(stack, target, { data: { seen: 'no' } });
    await ticksPass(stack, 3);
    expect(published).toEqual([]);
    expect(await stack.kube.get(refOf(output))).toBeUndefined();
    expect(await stack.kube.get(refOf(target))).toEqual(undone);
  });

  test('synchronize alone leaves older triggers be', async ({ stack }) => {
    const name = 'no-backfill';
    await stack.kube.create(namespace(name));
    await stack.kube.create(trigger(name, 'older'));
    await setUpPolicy(stack, name, [copyValue({ synchronize: true })]);
    await stack.kube.create(trigger(name, 'newer'));

    await ticksRun(stack, name, ['newer'], 2);
    expect(namesOf(await outputsOf(stack, name, CONFIG_MAP))).toEqual(['newer-out']);
  });

  test('two triggers that want one output do not fight, and the last to go takes it along', async ({ stack }) => {
    const name = 'rivals';
    await setUpPolicy(stack, name, [copyValue({ synchronize: true, name: 'shared' })]);
    const ref = configMapRef(name, 'shared');
    const a = await stack.kube.create(trigger(name, 'a', 'from a'));
    const { uid } = (await untilPresent(stack, ref, { data: { value: 'from a' } })).metadata;
    // A tick may have made the output, and a creation that ran after b's would take it back.
    await until("a's creation to be done", async () => !(await stack.backlog(requestsOf(name, 'live'))));
    const b = await stack.kube.create(trigger(name, 'b', 'from b'));
    await untilPresent(stack, ref, { data: { value: 'from b' } });
    await ticksRun(stack, name, ['a', 'b'], 1);
    const settled = await stack.kube.get(ref);

    await ticksRun(stack, name, ['a', 'b'], 3);
    expect(await stack.kube.get(ref)).toEqual(settled);

    await remove(stack, b);
    await untilPresent(stack, ref, { metadata: { uid }, data: { value: 'from a' } });
    await remove(stack, a);
    await untilAbsent(stack, ref);
  });

  test('50 triggers at once each append to one ConfigMap exactly once', async ({ stack }) => {
    const name = 'append';
    const targets = [{ ...CONFIG_MAP, namespace: name, name: 'list' }];
    const patchStrategicMerge = { data: { names: `{{ target.data.names }} ${TRIGGER_NAME}` } };
    await setUpPolicy(stack, name, [{ mutate: { targets, patchStrategicMerge } }]);
    const list = await stack.kube.create(configMap(name, 'list', { names: 'start' }));
    const names = numbered('entry', 50);

    await Promise.all(names.map((each) => stack.kube.create(trigger(name, each))));
    await untilDrained(stack, name);
    const { data } = await stack.kube.get(refOf(list));
    expect(data.names.split(' ').sort()).toEqual(['start', ...names].sort());
  });
});
