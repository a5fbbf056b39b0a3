import { refOf } from '@reeve/api';
import { installNames, webhookConfigurationRef } from '@reeve/install';
import { isReady, readinessOf, toStoredPolicy } from '@reeve/policies';
import { expect } from 'vitest';
import { eventually, patch, remove, untilPresent } from '../harness/cluster.ts';
import { reeve } from '../harness/commands.ts';
import { whilePaused } from '../harness/faults.ts';
import { configMap, configMapRef, trigger } from '../harness/objects.ts';
import { runOwnService } from '../harness/own-service.ts';
import { applyPolicy, clusterPolicy, copyValue, labelledFor, setUpPolicy } from '../harness/policies.ts';
import { testOnStack } from '../harness/test-on-stack.ts';
import { until } from '../harness/until.ts';
import { callWebhook, creationReview } from '../harness/webhook-client.ts';

const FORBID = { validate: { failureAction: 'Enforce', message: 'forbidden', deny: {} } };
const RESOURCES = webhookConfigurationRef(installNames({ installName: 'reeve' }), 'resources');

const env = {
  REEVE_PROTECT_MANAGED_RESOURCES: 'true',
  REEVE_EXCLUDE_BOOTSTRAP_RESOURCES: 'true',
  REEVE_WEBHOOK_TIMEOUT: '2',
};
const test = testOnStack({ env }, (stack) => setUpPolicy(stack, 'guard', [FORBID]));

const tryToCreate = ({ kube }, body) =>
  kube.send({ method: 'POST', path: `/api/v1/namespaces/${body.metadata.namespace}/configmaps?dryRun=All`, body });
const untilEnforced = (stack) =>
  eventually(() => expect(tryToCreate(stack, trigger('guard', 'a'))).rejects.toThrow('forbidden'));
const stored = async ({ kube }, policy) => toStoredPolicy(await kube.get(refOf(policy)));

function validatingPolicy(name, resources, spec?) {
  const resourceRules = [{ apiGroups: [''], apiVersions: ['v1'], resources, operations: ['CREATE'] }];
  return {
    apiVersion: 'policies.kyverno.io/v1',
    kind: 'ValidatingPolicy',
    metadata: { name },
    spec: { matchConstraints: { resourceRules }, validations: [{ expression: 'false', message: name }], ...spec },
  };
}

test('a configuration that is edited or deleted is put back', async ({ stack }) => {
  const before = await stack.kube.get(RESOURCES);
  expect(before.webhooks).toMatchObject([
    { timeoutSeconds: 2, matchConditions: [{ name: 'kyverno-exclude-bootstrap-resources' }] },
  ]);
  for (const harm of [
    () => patch(stack, before, { webhooks: null, metadata: { labels: null } }),
    () => remove(stack, before),
  ]) {
    await harm();
    await untilPresent(stack, RESOURCES, { webhooks: before.webhooks, metadata: { labels: before.metadata.labels } });
  }
  await untilEnforced(stack);
});

test('a kind whose CRD comes after its policy is enforced', async ({ stack }) => {
  await applyPolicy(stack, clusterPolicy('early', [{ ...FORBID, match: labelledFor('early', 'Gadget') }]));
  const schema = { openAPIV3Schema: { type: 'object' } };
  await stack.kube.create({
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: 'gadgets.example.com' },
    spec: {
      group: 'example.com',
      scope: 'Cluster',
      names: { kind: 'Gadget', plural: 'gadgets' },
      versions: [{ name: 'v1', served: true, storage: true, schema }],
    },
  });
  const gadget = {
    apiVersion: 'example.com/v1',
    kind: 'Gadget',
    metadata: { generateName: 'g-', labels: { trigger: 'early' } },
  };
  await eventually(() => expect(stack.kube.create(gadget)).rejects.toThrow('forbidden'));
});

test('what the API server would refuse of one policy costs no other its webhook', async ({ stack }) => {
  const overlapping = validatingPolicy('overlapping', ['*/*', 'services']);
  await stack.kube.create(overlapping);
  const matchConditions = [
    { name: 'kyverno-only', expression: "hash.sha256(object.metadata.name) == hash.sha256('picked')" },
  ];
  await applyPolicy(stack, validatingPolicy('library', ['configmaps'], { matchConditions }));

  await expect(tryToCreate(stack, configMap('guard', 'picked'))).rejects.toThrow('Policy library failed');
  await tryToCreate(stack, configMap('guard', 'other'));
  await eventually(async () =>
    expect(readinessOf(await stored(stack, overlapping))).toMatchObject({
      status: 'False',
      message: expect.stringContaining('the API server refuses its webhook'),
    }),
  );
});

test('only Reeve may write what it manages', async ({ stack }) => {
  await setUpPolicy(stack, 'protected', [copyValue()]);
  await stack.kube.create(trigger('protected', 'a'));
  const output = await untilPresent(stack, configMapRef('protected', 'a-out'));
  await expect(remove(stack, output)).rejects.toThrow('can only be modified by kyverno');
});

test('the switch frees the cluster while Reeve is frozen, holds when it thaws, and is undone', async ({ stack }) => {
  const webhooks = async (position) =>
    expect(await reeve(stack.file.kubeconfig, 'webhooks', position)).toMatchObject({ code: 0 });
  await whilePaused(stack, 'admission', async () => {
    await expect(tryToCreate(stack, trigger('guard', 'a'))).rejects.toThrow('failed calling webhook');
    for (const exempt of ['kube-system', 'reeve'])
      await tryToCreate(stack, configMap(exempt, 'a', {}, { trigger: 'guard' }));
    await webhooks('off');
    await eventually(() => tryToCreate(stack, trigger('guard', 'a')));
  });
  const status = { conditions: [{ status: 'False', message: expect.stringContaining('switched off') }] };
  await untilPresent(stack, refOf(clusterPolicy('guard', [])), { status });
  await tryToCreate(stack, trigger('guard', 'a'));
  await webhooks('on');
  await untilEnforced(stack);
});

test('a policy is not Ready while a replica lacks it', async ({ stack, onTestFinished }) => {
  const second = await runOwnService(stack, 'admission', {
    REEVE_LEASE_DURATION: '60s',
    REEVE_FORCE_FAILURE_POLICY_IGNORE: 'true',
  });
  onTestFinished(async () => void (await second.stop('SIGKILL')));
  await until('the second replica', async () => (await fetch(`${second.http}/readyz`)).ok);
  const policy = clusterPolicy('awaited', [FORBID], { webhookTimeoutSeconds: 7 });

  second.signal('SIGSTOP');
  await stack.kube.create(policy);
  await eventually(async () =>
    expect((await stack.kube.get(RESOURCES)).webhooks).toContainEqual(expect.objectContaining({ timeoutSeconds: 7 })),
  );
  // This one needs no replica's word, so its status shows that the leader has been round since.
  const marker = validatingPolicy('marker', ['*/*', 'secrets']);
  await stack.kube.create(marker);
  await until("the marker's status", async () => readinessOf(await stored(stack, marker)));
  expect(isReady(await stored(stack, policy))).toBe(false);

  second.signal('SIGCONT');
  await until('the policy to be Ready', async () => isReady(await stored(stack, policy)));
  const answer = await callWebhook(stack, {
    origin: second.webhook,
    path: '/validate/ignore',
    body: creationReview(trigger('awaited', 'a')),
  });
  expect(JSON.parse(answer.text).response).toMatchObject({ allowed: false });
});
