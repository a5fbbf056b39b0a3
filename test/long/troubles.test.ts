import { refOf } from '@reeve/api';
import { conditionsOf, isReady, toStoredPolicy } from '@reeve/policies';
import { describe, expect } from 'vitest';
import { createAll, eventually, patch, remove, untilAbsent, untilPresent } from '../harness/cluster.ts';
import { FAMILIES, setUpIn } from '../harness/families.ts';
import { base64, configMap, configMapRef, numbered, secret, trigger } from '../harness/objects.ts';
import { grant } from '../harness/permissions.ts';
import { copyValue, setUpPolicy } from '../harness/policies.ts';
import { untilDrained } from '../harness/requests.ts';
import { testOnStack } from '../harness/test-on-stack.ts';

const test = testOnStack({ env: { REEVE_POLL_PERIOD: '1s', REEVE_MAX_TRACKED_READS: '2' } });

const UPDATE_REQUESTS = { apiVersion: 'kyverno.io/v2', kind: 'UpdateRequest', namespace: 'reeve' };

/** Resolves once the policy is Ready and its trouble matches `message`, or without that, once it has none. */
function untilTrouble(stack, policy, message?) {
  return eventually(async () => {
    const stored = toStoredPolicy(await stack.kube.get(refOf(policy)));
    const shown = conditionsOf(stored).filter(({ type }) => type === 'BackgroundHealthy');
    expect(shown).toMatchObject(message ? [{ status: 'False', message: expect.stringMatching(message) }] : []);
    expect(isReady(stored)).toBe(true);
  });
}

describe.concurrent.each(FAMILIES)('under a $family policy', (family) => {
  const named = (name) => `${name}-${family.family}`;

  test('parked requests show in the status and as objects, until they heal', async ({ stack }) => {
    const name = named('parked');
    const outputs = [{ immutable: true, data: { value: family.field('data.value') } }];
    const { policy } = await setUpIn(stack, family, name, { synchronize: true, outputs });
    const foreign = await stack.kube.create({
      apiVersion: 'kyverno.io/v2',
      kind: 'UpdateRequest',
      metadata: { namespace: 'reeve', name },
      spec: { policy: 'foreign', rule: '', resource: {}, deleteDownstream: false, context: {} },
    });
    const shown = async () => (await stack.kube.list(UPDATE_REQUESTS)).filter(({ spec }) => spec.policy === name);
    const triggers = [trigger(name, 'a'), trigger(name, 'b')];
    await createAll(stack, triggers);
    for (const each of ['a-out', 'b-out']) await untilPresent(stack, configMapRef(name, each));

    await patch(stack, triggers[0], { data: { value: 'next' } });
    await untilTrouble(stack, policy, /^1 request is failing, 1 parked\. Latest, for ConfigMap .*\/a: .*immutable/);
    const requestType = family.family === 'cel' ? 'cel-generate' : 'generate';
    const status = { state: 'Failed', message: expect.stringContaining('immutable') };
    await eventually(async () =>
      expect(await shown()).toMatchObject([{ spec: { requestType, resource: { name: 'a' } }, status }]),
    );
    await patch(stack, triggers[1], { data: { value: 'next' } });
    await untilTrouble(stack, policy, /^2 requests are failing, 2 parked\. Latest, for ConfigMap .*\/b: /);

    for (const each of triggers) await patch(stack, each, { data: { value: 'first' } });
    await untilTrouble(stack, policy);
    await eventually(async () => expect(await shown()).toEqual([]));
    expect(await stack.kube.get(refOf(foreign))).toEqual(foreign);
  });

  test('a fight is slowed down and reported, and the output is restored once the rival stops', async ({ stack }) => {
    const name = named('fight');
    const { policy } = await setUpIn(stack, family, name, { synchronize: true });
    await stack.kube.create(trigger(name, 'a'));
    const ref = configMapRef(name, 'a-out');
    const undo = async () => {
      await untilPresent(stack, ref, { data: { value: 'first' } });
      await stack.kube.apply(configMap(name, 'a-out', { value: 'theirs' }), 'rival');
    };
    // The wait after the last of these is the first that is long enough to show in the status.
    for (let write = 1; write <= 13; write++) await undo();

    await untilTrouble(stack, policy, /a fight with another controller.*"rival"/);
    await untilPresent(stack, ref, { data: { value: 'first' } });
    await untilTrouble(stack, policy);
  });

  test('outputs follow what they read, also past the cap on reads', async ({ stack }) => {
    const name = named('many-reads');
    const outputs = [{ data: { value: family.setting('value') } }];
    const { ref } = await setUpIn(stack, family, name, {
      synchronize: true,
      settings: { namespace: name, name: 'settings' },
      outputs,
    });
    const settings = await stack.kube.create(configMap(name, 'settings', { value: 'one' }));
    const names = numbered('trigger', 5);
    await createAll(
      stack,
      names.map((each) => trigger(name, each)),
    );
    for (const [value, next] of [
      ['one', 'two'],
      ['two', 'three'],
      ['three', 'three'],
    ]) {
      for (const each of names) await untilPresent(stack, configMapRef(name, `${each}-out`), { data: { value } });
      await untilDrained(stack, ref);
      await patch(stack, settings, { data: { value: next } });
    }
  });
});

test.concurrent('a forbidden watch shows in the status and is polled for, until it is granted', async ({ stack }) => {
  const name = 'forbidden';
  await stack.kube.create({
    apiVersion: 'rbac.authorization.k8s.io/v1',
    kind: 'ClusterRole',
    metadata: { name, labels: { 'rbac.kyverno.io/aggregate-to-background-controller': 'true' } },
    rules: [{ apiGroups: [''], resources: ['secrets'], verbs: ['get'] }],
  });
  const context = [{ name: 'vault', apiCall: { urlPath: `/api/v1/namespaces/${name}/secrets/vault` } }];
  const rule = copyValue({ synchronize: true, data: { data: { value: '{{ vault.data.value }}' } } });
  const policy = await setUpPolicy(stack, name, [{ context, ...rule }]);
  const vault = await stack.kube.create(secret(name, 'vault', { value: 'one' }));
  await stack.kube.create(trigger(name, 'a'));
  const output = await untilPresent(stack, configMapRef(name, 'a-out'), { data: { value: base64('one') } });

  await untilTrouble(stack, policy, /^Reeve is forbidden to watch Secret, so it polls/);
  await patch(stack, vault, { data: { value: base64('two') } });
  await untilPresent(stack, refOf(output), { data: { value: base64('two') } });
  await grant(stack, 'secrets');
  await untilTrouble(stack, policy);
  await remove(stack, policy);
  await untilAbsent(stack, refOf(output));
});
