import { customResourceDefinitions, refOf } from '@reeve/api';
import { describe, expect } from 'vitest';
import {
  createAll,
  eventually,
  namesOf,
  outputsOf,
  patch,
  remove,
  untilAbsent,
  untilPresent,
} from '../harness/cluster.ts';
import { FAMILIES, setUpIn } from '../harness/families.ts';
import { restart, whilePaused } from '../harness/faults.ts';
import { setUpPastFirstPass } from '../harness/first-pass.ts';
import { CONFIG_MAP, configMap, configMapRef, namespace, trigger } from '../harness/objects.ts';
import { grant } from '../harness/permissions.ts';
import { applyPolicy, clusterPolicy, confinedTo, copyValue, setUpPolicy } from '../harness/policies.ts';
import { completed, failureEntries, failuresOf, overhearTransitions, untilDrained } from '../harness/requests.ts';
import { testOnStack } from '../harness/test-on-stack.ts';
import { until } from '../harness/until.ts';

const test = testOnStack();

const synchronised = (generate) => copyValue({ synchronize: true, ...generate });

/** Creates a trigger, and resolves with its output once that is on record. */
async function generate(stack, policy, name) {
  await stack.kube.create(trigger(policy, name));
  await untilDrained(stack, policy);
  return untilPresent(stack, configMapRef(policy, `${name}-out`), { data: { value: 'first' } });
}

/** The clean-up of a deleted policy ends by forgetting its results. */
async function untilForgotten(stack, policy) {
  await eventually(async () =>
    expect(await stack.store.results.get(`kpol/${policy}.ConfigMap/${policy}/a`)).toBeUndefined(),
  );
  await untilDrained(stack, policy);
}

describe.concurrent('Reeve deletes only what is its own:', () => {
  test.for(['trigger', 'policy'])(
    'an object that was there before is released when the %s goes',
    async (what, { stack }) => {
      const name = `released-${what}`;
      const policy = await setUpPolicy(stack, name, [synchronised()]);
      const before = await stack.kube.create(configMap(name, 'a-out', { value: 'mine' }, { owner: 'me' }));
      await generate(stack, name, 'a');

      await remove(stack, what === 'policy' ? policy : trigger(name, 'a'));
      await untilForgotten(stack, name);
      const { metadata } = await untilPresent(stack, refOf(before), { metadata: { uid: before.metadata.uid } });
      expect(metadata.labels).toEqual({ owner: 'me' });
      expect(metadata.annotations).toBeUndefined();
    },
  );

  test.for(['trigger', 'policy'])("someone's copy of an output stays when the %s goes", async (what, { stack }) => {
    const name = `copied-${what}`;
    const policy = await setUpPolicy(stack, name, [synchronised()]);
    const output = await generate(stack, name, 'a');
    const { labels, annotations } = output.metadata;
    const copies = await Promise.all(
      [
        { namespace: name, name: 'backup' },
        { namespace: 'default', name: `${name}-out` },
      ].map((place) => stack.kube.create({ ...output, metadata: { ...place, labels, annotations } })),
    );
    // One watch shows both, so by this repair the reconciler has seen the copies.
    await patch(stack, output, { data: { value: 'altered' } });
    await untilPresent(stack, refOf(output), { data: output.data });

    await remove(stack, what === 'policy' ? policy : trigger(name, 'a'));
    await untilAbsent(stack, refOf(output));
    await untilForgotten(stack, name);
    expect(await Promise.all(copies.map((copy) => stack.kube.get(refOf(copy))))).toEqual(copies);
  });

  test('a change to an immutable field parks at once and names it, until the trigger changes back', async ({
    stack,
  }) => {
    const name = 'immutable';
    await setUpPastFirstPass(stack, name, [
      synchronised({ data: { immutable: true, data: { value: '{{ request.object.data.value }}' } } }),
    ]);
    const output = await generate(stack, name, 'a');
    const parked = () => stack.metric('worker', 'update_requests', { state: 'parked' });

    await patch(stack, trigger(name, 'a'), { data: { value: 'second' } });
    const error = expect.stringContaining('data: Forbidden: field is immutable');
    await eventually(async () =>
      expect(await failuresOf(stack, name)).toMatchObject([
        { state: 'parked', attempts: 1, error, trigger: { name: 'a' } },
      ]),
    );
    await eventually(async () => {
      expect(await parked()).toBe(1);
      expect(await stack.metric('worker', 'update_request_failures_total', { state: 'parked' })).toBe(1);
    });

    await patch(stack, trigger(name, 'a'), { data: { value: 'first' } });
    await untilDrained(stack, name);
    expect(await failuresOf(stack, name)).toEqual([]);
    expect(await parked()).toBe(0);
    expect(await stack.kube.get(refOf(output))).toEqual(output);
  });

  test('a namespaced Policy matches, reads and writes in its own namespace only', async ({ stack }) => {
    const [home, abroad] = ['confined', 'abroad'];
    await createAll(stack, [namespace(home), namespace(abroad)]);
    const policyOf = (name, rule) => confinedTo(home, { ...clusterPolicy(home, [rule]), metadata: { name } });
    const marking = (target) => ({
      mutate: {
        targets: [{ ...CONFIG_MAP, name: 'target', ...target }],
        patchStrategicMerge: { data: { seen: 'yes' } },
      },
    });
    const escapes = [
      copyValue({ namespace: abroad }),
      copyValue({ namespace: '{{ request.object.data.value }}' }),
      copyValue({ namespace: home, data: undefined, clone: { namespace: abroad, name: 'target' } }),
      marking({ namespace: abroad }),
    ];
    for (const rule of escapes)
      await expect(stack.kube.create(policyOf('escape', rule))).rejects.toThrow(
        /denied the request: spec.rules\[0\]\S+\.namespace: /,
      );

    const reading = (name, entry) =>
      policyOf(name, {
        context: [{ name: 'found', ...entry }],
        ...copyValue({ namespace: home, name, data: { data: { value: '{{ found.data.value }}' } } }),
      });
    const policies = [
      policyOf('generates', copyValue({ namespace: home, generateExisting: true })),
      policyOf('mutates', marking()),
      reading('looks-up', { configMap: { namespace: '{{ request.object.data.value }}', name: 'target' } }),
      reading('calls', {
        apiCall: { urlPath: '/api/v1/namespaces/{{ request.object.data.value }}/configmaps/target' },
      }),
    ];
    await stack.kube.create(configMap(home, 'target'));
    const foreign = await stack.kube.create(configMap(abroad, 'target', { value: 'not yours' }));
    await stack.kube.create(configMap(abroad, 'older', { value: abroad }, { trigger: home }));
    await Promise.all(policies.map((policy) => applyPolicy(stack, policy)));
    await stack.kube.create(configMap(abroad, 'newer', { value: abroad }, { trigger: home }));
    await stack.kube.create(trigger(home, 'local', abroad));

    await untilPresent(stack, configMapRef(home, 'local-out'));
    await untilPresent(stack, configMapRef(home, 'target'), { data: { seen: 'yes' } });
    for (const reader of ['looks-up', 'calls']) {
      const failures = () => failureEntries(stack, `kpol/${home}/${reader}`);
      await eventually(async () =>
        expect(await failures()).toMatchObject([{ error: expect.stringContaining('namespace') }]),
      );
    }
    await eventually(async () => expect(await stack.backlog(`reeve.ur.*.*.kpol/${home}/generates.>`)).toBe(0));
    await untilPresent(stack, configMapRef(home, 'kube-root-ca.crt'));
    expect(namesOf(await stack.kube.list({ ...CONFIG_MAP, namespace: home }))).toEqual([
      'kube-root-ca.crt',
      'local',
      'local-out',
      'target',
    ]);
    expect(await stack.kube.get(refOf(foreign))).toEqual(foreign);
    await Promise.all(policies.map((policy) => remove(stack, policy)));
  });
});

test('a policy that is told to orphan its outputs and is deleted at once leaves them', async ({ stack }) => {
  const name = 'orphaning';
  const policy = await setUpPolicy(stack, name, [synchronised()]);
  const output = await generate(stack, name, 'a');

  // No worker gets the chance to note the new fate on the output.
  await whilePaused(stack, 'worker', async () => {
    await stack.kube.apply(clusterPolicy(name, [synchronised({ orphanDownstreamOnPolicyDelete: true })]), 'test');
    await remove(stack, policy);
  });
  await untilForgotten(stack, name);
  await untilPresent(stack, refOf(output), { metadata: { uid: output.metadata.uid }, data: output.data });
});

test('outputs of any kind are restored in place after every service has restarted', async ({ stack }) => {
  await stack.kube.create({
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: 'tenants.example.com' },
    spec: {
      group: 'example.com',
      scope: 'Cluster',
      names: { kind: 'Tenant', plural: 'tenants' },
      versions: [
        {
          name: 'v1',
          served: true,
          storage: true,
          schema: { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } },
        },
      ],
    },
  });
  await grant(stack, 'tenants', 'example.com');
  const outputs = [
    {
      apiVersion: 'v1',
      kind: 'ResourceQuota',
      spec: { hard: { pods: '1' } },
      altered: { hard: { pods: '9' } },
    },
    {
      apiVersion: 'networking.k8s.io/v1',
      kind: 'NetworkPolicy',
      spec: { podSelector: {}, policyTypes: ['Ingress'] },
      altered: { policyTypes: ['Egress'] },
    },
    { apiVersion: 'example.com/v1', kind: 'Tenant', spec: { plan: 'small' }, altered: { plan: 'large' } },
  ];
  const generateIn = async (family) => {
    const name = `restarts-${family.family}`;
    const placed = outputs.map(({ altered, ...output }) => ({
      ...output,
      name,
      namespace: output.kind === 'Tenant' ? '' : name,
    }));
    const { ref } = await setUpIn(stack, family, name, { synchronize: true, outputs: placed });
    await stack.kube.create(trigger(name, 'a'));
    const stored = placed.map(({ spec, ...place }) =>
      untilPresent(stack, { ...place, namespace: place.namespace || undefined }, { spec }),
    );
    return { stored: await Promise.all(stored), transitions: await overhearTransitions(stack, ref) };
  };
  const scenes = await Promise.all(FAMILIES.map(generateIn));
  const made = scenes.flatMap(({ stored }) => stored);

  const services = stack.processes().filter(({ http }) => http);
  const stoppedAt = Date.now();
  await Promise.all(services.map(({ name }) => restart(stack, name, 'SIGTERM')));
  for (const { name } of services) expect(stack.log(name)).toContain('"msg":"stopped"');
  // The new leader's first pass is over, so the repair is the doing of its watches. Its cause is `sync` if the old
  // leader was stopped before it had been through the policy.
  const isNewLeaders = ({ at, ageMs }) => Date.parse(at) - ageMs > stoppedAt;
  for (const { transitions } of scenes)
    await until('the first pass', () => completed(transitions).some(isNewLeaders), 60_000);
  await Promise.all(
    made.map((output, index) => patch(stack, output, { spec: outputs[index % outputs.length].altered })),
  );
  for (const output of made)
    await untilPresent(stack, refOf(output), { metadata: { uid: output.metadata.uid }, spec: output.spec });
});

test('deleting the ClusterPolicy CRD deletes no output, and neither does installing it again', async ({ stack }) => {
  const name = 'uninstalled';
  await setUpPolicy(stack, name, [synchronised()]);
  const output = await generate(stack, name, 'a');
  const definition = customResourceDefinitions().find(({ metadata }) => metadata.name === 'clusterpolicies.kyverno.io');

  await remove(stack, definition);
  await untilAbsent(stack, refOf(definition));
  await untilForgotten(stack, name);
  expect(await outputsOf(stack, name, CONFIG_MAP)).toEqual([output]);

  await stack.kube.create(definition);
  await until('the CRD', () => stack.kube.list({ apiVersion: 'kyverno.io/v1', kind: 'ClusterPolicy' }));
  await setUpPolicy(stack, 'reinstalled', [synchronised()]);
  await generate(stack, 'reinstalled', 'a');
  const transitions = await overhearTransitions(stack, name);
  await restart(stack, 'reconciler', 'SIGTERM');
  await until("a new leader's look at the output", () => completed(transitions).length > 0);
  expect(await outputsOf(stack, name, CONFIG_MAP)).toEqual([output]);
});
