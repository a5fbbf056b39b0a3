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
import { CONFIG_MAP, configMap, configMapRef, namespace, numbered, trigger } from '../harness/objects.ts';
import { applyPolicy, clusterPolicy, copyValue, labelledFor, setUpPolicy, TRIGGER_NAME } from '../harness/policies.ts';
import { completed, overhearRequests, overhearTransitions, ticksPass, untilDrained } from '../harness/requests.ts';
import { testOnStack } from '../harness/test-on-stack.ts';

const test = testOnStack({ args: ['--empty', '--reconcile-period', '1s'] });

/** Resolves once each trigger has been run for `count` more ticks. */
async function ticksRun(stack, policy, triggers, count) {
  const transitions = await overhearTransitions(stack, policy);
  const runsOf = (name) =>
    completed(transitions).filter(({ cause, trigger }) => cause === 'tick' && trigger.name === name);
  await eventually(() => triggers.forEach((name) => expect(runsOf(name).length).toBeGreaterThanOrEqual(count)));
}

describe.concurrent('with a tick every second', () => {
  test('an output follows its trigger and its policy in place', async ({ stack }) => {
    const name = 'in-place';
    const rule = (prefix) => ({
      match: labelledFor(name, 'Namespace'),
      ...copyValue({
        synchronize: true,
        namespace: TRIGGER_NAME,
        name: 'team',
        data: { data: { value: `${prefix}-{{ request.object.metadata.labels.team }}` } },
      }),
    });
    await setUpPolicy(stack, name, [rule('old')]);
    const home = await stack.kube.create(namespace('in-place-home', { trigger: name, team: 'red' }));
    const ref = configMapRef('in-place-home', 'team');
    const { uid } = (await untilPresent(stack, ref, { data: { value: 'old-red' } })).metadata;

    const relabelled = await patch(stack, home, { metadata: { labels: { team: 'blue' } } });
    await untilPresent(stack, ref, { data: { value: 'old-blue' } });
    await stack.kube.update(relabelled);
    await applyPolicy(stack, clusterPolicy(name, [rule('new')]));
    const last = await untilPresent(stack, ref, { data: { value: 'new-blue' } });
    await ticksRun(stack, name, ['in-place-home'], 2);

    expect(last.metadata.uid).toBe(uid);
    expect(await stack.kube.get(ref)).toEqual(last);
  });

  test("the server's defaults and another controller's annotation cause no write", async ({ stack }) => {
    const name = 'defaults';
    const kind = { apiVersion: 'v1', kind: 'LimitRange' };
    const data = { spec: { limits: [{ type: 'Container', max: { cpu: '2000m' } }] } };
    await setUpPolicy(stack, name, [copyValue({ ...kind, synchronize: true, data })]);
    await stack.kube.create(trigger(name, 'a'));
    const defaulted = { spec: { limits: [{ max: { cpu: '2' }, default: { cpu: '2' } }] } };
    const output = await untilPresent(stack, { ...kind, namespace: name, name: 'a-out' }, defaulted);
    const annotated = await patch(stack, output, { metadata: { annotations: { 'example.com/seen': 'yes' } } });

    await ticksRun(stack, name, ['a'], 3);
    expect(await stack.kube.get(refOf(output))).toEqual(annotated);
    expect(await writesTo(stack, 'limitranges'), "Reeve's creation and the annotation").toBe(2);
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
