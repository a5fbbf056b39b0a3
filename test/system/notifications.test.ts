import { afterAll, describe, expect } from 'vitest';
import { createAll, createForWarnings, eventually, patch, remove, untilPresent } from '../harness/cluster.ts';
import {
  deployment,
  eventsIn,
  networkPolicy,
  podTemplate,
  quota,
  refusalsOf,
  reportRef,
  startReceiver,
} from '../harness/notifications.ts';
import { configMap, namespace, secret } from '../harness/objects.ts';
import { applyPolicy, clusterPolicy } from '../harness/policies.ts';
import { testOnStack } from '../harness/test-on-stack.ts';
import { until } from '../harness/until.ts';

const REGISTRATION = 'admissionregistration.k8s.io/v1';
const CHANGE = 'reeve.constraint.change';

let outages = 1;
const receiver = await startReceiver(({ path, body }) =>
  path === '/hook' && body.data.workloadName === 'hungry' && outages-- > 0 ? 503 : 200,
);
afterAll(() => receiver.close());

const test = testOnStack(
  { args: ['--empty', '--workers', '0', '--advisory'], env: { REEVE_REPORT_DEBOUNCE: '300ms' } },
  async ({ kube }) => {
    await kube.create(secret('reeve', 'hook', { token: 'sesame\n' }));
    const webhook = { enabled: true, url: `${receiver.url}/hook`, authSecretRef: { name: 'hook', key: 'token' } };
    await kube.create({
      apiVersion: 'reeve.dev/v1alpha1',
      kind: 'NotificationPolicy',
      metadata: { name: 'default' },
      spec: {
        developerScope: { showConstraintName: 'all', contact: 'platform@example.com' },
        platformAdminScope: {},
        channels: { webhook, slack: { enabled: true, webhookUrl: `${receiver.url}/slack` } },
      },
    });
  },
);

const inNamespace = (name) => ({ matchLabels: { 'kubernetes.io/metadata.name': name } });
const onPods = { apiGroups: [''], apiVersions: ['v1'], operations: ['CREATE'], resources: ['pods'] };
const requesting = (memory) => ({ resources: { requests: { memory } } });
const limitRange = (home, name, max) => ({
  apiVersion: 'v1',
  kind: 'LimitRange',
  metadata: { namespace: home, name },
  spec: { limits: [{ type: 'Container', max }] },
});

function podPolicy(name, home, pattern, failureAction = 'Enforce') {
  const match = { any: [{ resources: { kinds: ['Pod'], namespaces: [home] } }] };
  return clusterPolicy(name, [
    { name: 'pods', match, validate: { failureAction, message: `breaks ${name}`, pattern } },
  ]);
}

function withoutAutogen(policy) {
  return {
    ...policy,
    metadata: { ...policy.metadata, annotations: { 'pod-policies.kyverno.io/autogen-controllers': 'none' } },
  };
}

const untilIndexed = (stack, home, count) =>
  eventually(async () =>
    expect((await stack.kube.get(reportRef(home)))?.status.constraintCount).toBeGreaterThanOrEqual(count),
  );

const blamed = (payloads) =>
  payloads.map((each) => `${each.workloadKind}/${each.workloadName}: ${each.sourceKind} ${each.sourceName}`).sort();
const payloadsInEvents = async (stack, home, reason?) =>
  (await eventsIn(stack, home, reason)).map(({ metadata }) =>
    JSON.parse(metadata.annotations['reeve.dev/structured-data']),
  );

describe.concurrent('notifications', () => {
  test('a Deployment that a quota refuses, and one that a policy denies, each get one, among ten unrelated constraints', async ({
    stack,
  }) => {
    const { kube } = stack;
    await kube.create(namespace('shop', { 'pod-security.kubernetes.io/enforce': 'baseline' }));
    await createAll(stack, [
      ...['hungry', 'nameless', 'other', undefined].map((app) => networkPolicy('shop', `to-${app}`, app)),
      quota('shop', 'pods', { pods: '50' }),
      quota('shop', 'services', { services: '0' }),
      limitRange('shop', 'roomy', { cpu: '8' }),
      quota('shop', 'memory', { 'requests.memory': '1Gi' }),
    ]);
    await Promise.all([
      applyPolicy(stack, podPolicy('has-app', 'shop', { metadata: { labels: { app: '?*' } } })),
      applyPolicy(stack, podPolicy('has-tag', 'shop', { spec: { containers: [{ image: '*:*' }] } }, 'Audit')),
      applyPolicy(stack, withoutAutogen(podPolicy('has-team', 'shop', { metadata: { labels: { team: '?*' } } }))),
    ]);
    await untilIndexed(stack, 'shop', 12);
    await until('the quotas to count', async () =>
      (await kube.list({ apiVersion: 'v1', kind: 'ResourceQuota', namespace: 'shop' })).every(
        ({ status }) => status?.used,
      ),
    );
    const dryRun = (object) => createForWarnings(stack, object, '?dryRun=All');
    const stray = {
      apiVersion: 'v1',
      kind: 'Pod',
      ...podTemplate('stray'),
      metadata: { namespace: 'shop', name: 'stray', labels: { app: 'stray' } },
    };
    await eventually(() => expect(dryRun(stray)).rejects.toThrow('has-team'));

    const hungry = await kube.create(deployment('shop', 'hungry', requesting('2Gi'), { team: 'a' }));
    await kube.create(deployment('shop', 'nameless', requesting('1Mi')));
    await until(
      'many refusals of each',
      async () =>
        (await refusalsOf(stack, 'shop', 'hungry')) >= 8 && (await refusalsOf(stack, 'shop', 'nameless')) >= 8,
    );
    await until('the retry', () => receiver.payloads('shop').length >= 2);
    // A request that is denied outright has a record and no Event. It is told after all that came before it.
    const last = deployment('shop', 'last');
    last.spec.selector.matchLabels = last.spec.template.metadata.labels = { team: 'a' };
    await expect(kube.create(last)).rejects.toThrow('has-app');

    const expected = [
      'Deployment/hungry: ResourceQuota memory',
      'Deployment/last: ClusterPolicy has-app',
      'Deployment/nameless: ClusterPolicy has-team',
    ];
    const inSlack = () =>
      receiver.requests.filter(({ path, body }) => path === '/slack' && body.text.startsWith('shop: Deployment'));
    await eventually(async () => {
      expect(blamed(receiver.payloads('shop'))).toEqual(expected);
      expect(blamed(await payloadsInEvents(stack, 'shop'))).toEqual(expected);
      expect(
        inSlack()
          .map(({ body }) => body.text)
          .sort(),
      ).toEqual([
        'shop: Deployment hungry is blocked by ResourceQuota memory',
        'shop: Deployment last is blocked by ClusterPolicy has-app/pods',
        'shop: Deployment nameless is blocked by ClusterPolicy has-team/pods',
      ]);
    });
    expect(
      (await eventsIn(stack, 'shop')).find(({ involvedObject }) => involvedObject.name === 'hungry'),
    ).toMatchObject({
      type: 'Warning',
      involvedObject: { kind: 'Deployment', uid: hungry.metadata.uid },
      message: expect.stringMatching(/exceeded quota: memory, requested: requests.memory=2Gi.*platform@example.com/),
      metadata: { labels: { 'reeve.dev/severity': 'critical', 'reeve.dev/constraint-type': 'resource-limit' } },
    });
    const attempts = receiver.requests.filter(({ body }) => body.data?.workloadName === 'hungry');
    expect(attempts.map(({ status }) => status)).toEqual([503, 200]);
    expect(attempts[1].headers).toMatchObject({
      authorization: 'Bearer sesame',
      'idempotency-key': attempts[0].headers['idempotency-key'],
    });
    await eventually(async () =>
      expect(await stack.metric('constraints', 'notifications_sent', { channel: 'slack' })).toBeGreaterThanOrEqual(3),
    );
    expect(await stack.metric('constraints', 'webhook_send_total', { status: 'retry' })).toBe(1);
  });

  const refusers = {
    limits: [
      'LimitRange tight',
      (home) => [limitRange(home, 'loose', { memory: '64Gi' }), limitRange(home, 'tight', { cpu: '500m' })],
    ],
    security: ['Namespace security', () => []],
    native: [
      'ValidatingAdmissionPolicy nothing',
      (home) => [
        {
          apiVersion: REGISTRATION,
          kind: 'ValidatingAdmissionPolicy',
          metadata: { name: 'nothing' },
          spec: { matchConstraints: { resourceRules: [onPods] }, validations: [{ expression: 'false' }] },
        },
        {
          apiVersion: REGISTRATION,
          kind: 'ValidatingAdmissionPolicyBinding',
          metadata: { name: 'here' },
          spec: {
            policyName: 'nothing',
            validationActions: ['Deny'],
            matchResources: { namespaceSelector: inNamespace(home) },
          },
        },
      ],
    ],
    vendor: [
      'ValidatingWebhookConfiguration vendor',
      (home) => [
        {
          apiVersion: REGISTRATION,
          kind: 'ValidatingWebhookConfiguration',
          metadata: { name: 'vendor' },
          webhooks: [
            {
              name: 'scan.example.com',
              admissionReviewVersions: ['v1'],
              sideEffects: 'None',
              clientConfig: { service: { namespace: home, name: 'absent' } },
              namespaceSelector: inNamespace(home),
              rules: [onPods],
            },
          ],
        },
      ],
    ],
    cel: [
      'ValidatingPolicy never',
      (home) => [
        {
          apiVersion: 'policies.kyverno.io/v1',
          kind: 'ValidatingPolicy',
          metadata: { name: 'never' },
          spec: {
            validationActions: ['Deny'],
            autogen: { podControllers: { controllers: [] } },
            matchConstraints: { namespaceSelector: inNamespace(home), resourceRules: [onPods] },
            validations: [{ expression: 'false' }],
          },
        },
      ],
    ],
  };

  test.for(Object.keys(refusers))(
    "the API server's own words lead from a Job to its CronJob and the cause: %s",
    async (home, { stack }) => {
      const { kube } = stack;
      const [cause, constraints] = refusers[home];
      await kube.create(
        namespace(home, home === 'security' ? { 'pod-security.kubernetes.io/enforce': 'restricted' } : {}),
      );
      await createAll(stack, constraints(home));
      await untilIndexed(stack, home, 1);
      const template = podTemplate('nightly', { resources: { limits: { cpu: '1' } } });
      template.spec.restartPolicy = 'Never';
      const pod = { apiVersion: 'v1', kind: 'Pod', spec: template.spec, metadata: { namespace: home, name: 'probe' } };
      await eventually(() =>
        expect(createForWarnings(stack, pod, '?dryRun=All')).rejects.toThrow(
          /usage per|PodSecurity|denied|failed calling/,
        ),
      );
      const { apiVersion, kind, metadata } = await kube.create({
        apiVersion: 'batch/v1',
        kind: 'CronJob',
        metadata: { namespace: home, name: 'nightly' },
        spec: { schedule: '0 0 * * *', suspend: true, jobTemplate: { spec: { template } } },
      });
      const ownerReferences = [{ apiVersion, kind, name: 'nightly', uid: metadata.uid, controller: true }];
      await kube.create({
        apiVersion,
        kind: 'Job',
        metadata: { namespace: home, name: 'nightly-1', ownerReferences },
        spec: { template },
      });
      await eventually(() => expect(blamed(receiver.payloads(home))).toEqual([`CronJob/nightly: ${cause}`]));
    },
  );

  test("a constraint's coming, edit and going are told, and reach the report; a quota's usage reaches only the report", async ({
    stack,
  }) => {
    const { kube } = stack;
    const told = async () =>
      (await payloadsInEvents(stack, 'changing', 'ConstraintChanged'))
        .map(({ occasion, sourceName }) => `${sourceName} ${occasion}`)
        .sort();
    const untilTold = (...expected) => eventually(async () => expect(await told()).toEqual(expected));
    const untilReported = (name, fields) =>
      eventually(async () => {
        const { constraints } = (await kube.get(reportRef('changing'))).status.machineReadable;
        expect(constraints.find(({ sourceRef }) => sourceRef.name === name)).toMatchObject(fields);
      });
    await kube.create(namespace('changing'));
    const policy = networkPolicy('changing', 'wall', 'web');
    await createAll(stack, [policy, quota('changing', 'secrets', { secrets: '4' }), deployment('changing', 'web')]);
    await untilTold('secrets Added', 'wall Added');
    await untilReported('wall', { affectedWorkloads: [{ kind: 'Deployment', name: 'web' }] });

    await createAll(
      stack,
      ['a', 'b', 'c'].map((name) => secret('changing', name, {})),
    );
    await untilReported('secrets', { severity: 'Warning', metrics: { secrets: { used: '3', percentUsed: 75 } } });
    await patch(stack, policy, { spec: { podSelector: { matchLabels: { app: 'other' } } } });
    await untilTold('secrets Added', 'wall Added', 'wall Changed');
    await untilReported('wall', { affectedWorkloads: [] });

    await kube.mergePatch(reportRef('changing'), { status: { constraintCount: 99 } });
    await eventually(async () => expect((await kube.get(reportRef('changing'))).status.constraintCount).not.toBe(99));
    await remove(stack, policy);
    await untilTold('secrets Added', 'wall Added', 'wall Changed', 'wall Removed');
    await eventually(() =>
      expect(receiver.payloads('changing', CHANGE).map(({ occasion }) => occasion)).toEqual([
        'Added',
        'Changed',
        'Removed',
      ]),
    );
  });

  test('the advisory webhook warns of what applies and of nothing else, refuses nothing, and tells the correlator', async ({
    stack,
  }) => {
    const { kube } = stack;
    await kube.create(namespace('advised'));
    await createAll(stack, [
      networkPolicy('advised', 'db-only', 'db'),
      quota('advised', 'no-services', { services: '0' }),
    ]);
    await applyPolicy(stack, podPolicy('owned', 'advised', { metadata: { labels: { owner: '?*' } } }, 'Audit'));
    const warningsFor = (object) => createForWarnings(stack, object, '?dryRun=All');
    await eventually(async () =>
      expect(await warningsFor(deployment('advised', 'db'))).toEqual([
        expect.stringMatching(/\[WARNING\] ClusterPolicy owned\/pods: validation error: breaks owned\./),
        expect.stringMatching(/\[WARNING\] NetworkPolicy db-only/),
      ]),
    );
    expect(await warningsFor(deployment('advised', 'web', {}, { owner: 'a' }))).toEqual([]);
    expect(await warningsFor(configMap('advised', 'db', {}, { app: 'db' }))).toEqual([]);

    expect(await createForWarnings(stack, deployment('advised', 'orphan'))).toHaveLength(1);
    await eventually(() =>
      expect(receiver.payloads('advised')).toMatchObject([
        { occasion: 'Violated', workloadName: 'orphan', sourceName: 'owned' },
      ]),
    );

    const ref = {
      apiVersion: REGISTRATION,
      kind: 'ValidatingWebhookConfiguration',
      name: 'reeve-advisory-validating-webhook-cfg',
    };
    const stored = await kube.get(ref);
    await kube.update({ ...stored, webhooks: [{ ...stored.webhooks[0], failurePolicy: 'Fail' }] });
    await untilPresent(stack, ref, { webhooks: [{ failurePolicy: 'Ignore' }] });
  });
});
