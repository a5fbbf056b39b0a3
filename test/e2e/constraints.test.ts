import { aggregationLabel } from '@reeve/install';
import { describe, expect } from 'vitest';
import { createAll, eventually, patch, remove } from '../harness/cluster.ts';
import {
  constraintApis,
  constraintsIn,
  definition,
  getFromConstraints,
  idleDeployment,
  networkPolicy,
} from '../harness/constraints.ts';
import { namespace } from '../harness/objects.ts';
import { applyPolicy, clusterPolicy } from '../harness/policies.ts';
import { testOnStack } from '../harness/test-on-stack.ts';
import { until } from '../harness/until.ts';

const RBAC = 'rbac.authorization.k8s.io';
const OWN = 'reeve.dev/v1alpha1';

const test = testOnStack({ args: ['--empty', '--workers', '0', '--replicas', '2'] });

const readerOf = (group) => ({
  apiVersion: `${RBAC}/v1`,
  kind: 'ClusterRole',
  metadata: { name: `read-${group}`, labels: { [aggregationLabel('constraints')]: 'true' } },
  rules: [{ apiGroups: [group], resources: ['*'], verbs: ['list', 'watch'] }],
});

const createOnceServed = (stack, object) => until(`${object.kind} to be served`, () => stack.kube.create(object));

/** The records of one adapter in a namespace, once they look like this. */
const untilIndexed = (stack, home, adapterKind, expected, token?) =>
  eventually(async () => {
    const records = (await constraintsIn(stack, home, token)).filter(({ source }) => source.kind === adapterKind);
    expect(records).toMatchObject(expected);
    return records;
  });

/** The token of a ServiceAccount that lives elsewhere, and is bound to a ClusterRole in `home` or else everywhere. */
async function tokenWith(stack, name, role, home?) {
  const subject = { kind: 'ServiceAccount', namespace: 'default', name };
  await createAll(stack, [
    { apiVersion: 'v1', kind: 'ServiceAccount', metadata: { namespace: 'default', name } },
    {
      apiVersion: `${RBAC}/v1`,
      kind: home ? 'RoleBinding' : 'ClusterRoleBinding',
      metadata: { namespace: home, name },
      roleRef: { apiGroup: RBAC, kind: 'ClusterRole', name: role },
      subjects: [subject],
    },
  ]);
  const body = { apiVersion: 'authentication.k8s.io/v1', kind: 'TokenRequest', spec: {} };
  const path = `/api/v1/namespaces/default/serviceaccounts/${name}/token`;
  return (await stack.kube.send({ method: 'POST', path, body })).status.token;
}

const requireOwner = (name, resources) =>
  clusterPolicy(name, [
    {
      name: 'owner',
      match: { any: [{ resources: { kinds: ['Pod'], ...resources } }] },
      validate: { failureAction: 'Enforce', message: 'say who', pattern: { metadata: { labels: { owner: '?*' } } } },
    },
  ]);

describe.concurrent('discovery', () => {
  test('a CRD that comes is indexed, what cannot be parsed is counted, and a CRD that goes takes its records', async ({
    stack,
  }) => {
    const crd = definition('cilium.io', 'CiliumNetworkPolicy', 'ciliumnetworkpolicies');
    await createAll(stack, [namespace('mesh'), crd]);
    const policy = (name, spec) => ({
      apiVersion: 'cilium.io/v2',
      kind: 'CiliumNetworkPolicy',
      metadata: { namespace: 'mesh', name },
      spec,
    });
    await createOnceServed(stack, policy('garbled', { ingress: 'all of it' }));
    await stack.kube.create(policy('sound', { endpointSelector: {}, egressDeny: [{ toEntities: ['world'] }] }));
    await untilIndexed(stack, 'mesh', 'CiliumNetworkPolicy', [{ name: 'sound', constraintType: 'NetworkEgress' }]);
    // Once for each replica.
    await eventually(async () =>
      expect(await stack.metric('constraints', 'adapter_parse_errors', { adapter: 'cilium' })).toBe(2),
    );
    const adapter = async () =>
      (await (await getFromConstraints(stack, '/api/v1/capabilities')).json()).adapters.find(
        ({ name }) => name === 'cilium',
      );
    expect(await adapter()).toMatchObject({ enabled: true, constraintCount: 1, errorCount: 1 });

    await remove(stack, crd);
    await eventually(async () =>
      expect(await adapter()).toMatchObject({ enabled: false, constraintCount: 0, errorCount: 0 }),
    );
    await untilIndexed(stack, 'mesh', 'CiliumNetworkPolicy', []);
  });

  test('a kind that may not be read is reported, and indexed once it may; a profile steers it, and switches it off', async ({
    stack,
  }) => {
    await createAll(stack, [
      namespace('fenced'),
      definition('example.com', 'Fence', 'fences', { 'reeve.dev/is-policy': 'true' }),
    ]);
    await createAll(stack, [idleDeployment('fenced', 'web'), idleDeployment('fenced', 'db')]);
    const spec = { around: { app: 'db' }, says: 'Keep out.' };
    await createOnceServed(stack, {
      apiVersion: 'example.com/v2',
      kind: 'Fence',
      metadata: { namespace: 'fenced', name: 'north' },
      spec,
    });
    await until('the refusal to show', () => stack.metric('constraints', 'constraints_kinds', { state: 'forbidden' }));

    await stack.kube.create(readerOf('example.com'));
    await untilIndexed(stack, 'fenced', 'Fence', [{ name: 'north', severity: 'Info', affectedWorkloadCount: 2 }]);

    const fieldPaths = { selectorPath: 'spec.around', summaryPath: 'spec.says' };
    const profile = await stack.kube.create({
      apiVersion: OWN,
      kind: 'ConstraintProfile',
      metadata: { name: 'fences' },
      spec: { gvr: { group: 'example.com', resource: 'fences' }, severity: 'Critical', fieldPaths },
    });
    await untilIndexed(stack, 'fenced', 'Fence', [
      { severity: 'Critical', summary: 'Keep out.', affectedWorkloads: [{ name: 'db' }] },
    ]);
    await patch(stack, profile, { spec: { enabled: false } });
    await untilIndexed(stack, 'fenced', 'Fence', []);
  });

  test("a namespace's labels decide which cluster policies apply, and a binding brings a native policy in", async ({
    stack,
  }) => {
    const home = await stack.kube.create(namespace('labelled'));
    const namespaceSelector = { matchLabels: { tier: 'gold' } };
    const native = { apiVersion: 'admissionregistration.k8s.io/v1', metadata: { name: 'gold' } };
    const resourceRules = [
      { apiGroups: ['apps'], apiVersions: ['v1'], resources: ['deployments'], operations: ['CREATE'] },
    ];
    await applyPolicy(stack, requireOwner('gold', { namespaceSelector }));
    await stack.kube.create({
      ...native,
      kind: 'ValidatingAdmissionPolicy',
      spec: { matchConstraints: { resourceRules }, validations: [{ expression: 'true' }] },
    });
    expect(await constraintsIn(stack, 'labelled')).toEqual([]);

    await patch(stack, home, { metadata: { labels: { tier: 'gold', 'pod-security.kubernetes.io/warn': 'baseline' } } });
    await untilIndexed(stack, 'labelled', 'ClusterPolicy', [{ name: 'gold/owner', severity: 'Critical' }]);
    await untilIndexed(stack, 'labelled', 'Namespace', [{ name: 'pod-security-warn', effect: 'warn' }]);
    await untilIndexed(stack, 'labelled', 'ValidatingAdmissionPolicy', []);
    const binding = await stack.kube.create({
      ...native,
      kind: 'ValidatingAdmissionPolicyBinding',
      spec: { policyName: 'gold', validationActions: ['Warn'], matchResources: { namespaceSelector } },
    });
    await untilIndexed(stack, 'labelled', 'ValidatingAdmissionPolicy', [{ name: 'gold/gold', effect: 'warn' }]);
    await remove(stack, binding);
    await untilIndexed(stack, 'labelled', 'ValidatingAdmissionPolicy', []);
  });

  test('both replicas answer, and a rule that goes takes its record', async ({ stack }) => {
    await stack.kube.create(namespace('both'));
    const policy = await stack.kube.create(networkPolicy('both', 'shut', { policyTypes: ['Ingress', 'Egress'] }));
    const replicas = stack.processes('constraints').map((each) => ({ file: { ...stack.file, processes: [each] } }));
    expect(replicas).toHaveLength(2);
    for (const replica of replicas)
      await untilIndexed(replica, 'both', 'NetworkPolicy', [
        { constraintType: 'NetworkEgress' },
        { constraintType: 'NetworkIngress' },
      ]);
    await patch(stack, policy, { spec: { policyTypes: ['Egress'] } });
    for (const replica of replicas)
      await untilIndexed(replica, 'both', 'NetworkPolicy', [{ constraintType: 'NetworkEgress' }]);
  });

  test('every route refuses a caller whom the cluster does not know', async ({ stack }) => {
    for (const path of ['/api/v1/constraints', '/api/v1/capabilities', '/api/v1/health', '/health', '/mcp']) {
      expect((await fetch(constraintApis(stack)[0] + path)).status, path).toBe(401);
      expect((await getFromConstraints(stack, path, 'made-up')).status, path).toBe(401);
    }
  });
});

// After the others, since a NotificationPolicy holds for the whole cluster.
test('a tenant learns nothing of another namespace, and a NotificationPolicy says how much of their own', async ({
  stack,
}) => {
  await createAll(stack, [namespace('ours'), namespace('theirs-secret')]);
  const door = await stack.kube.create(networkPolicy('ours', 'open-door', { ingress: [{ ports: [{ port: 8443 }] }] }));
  await createAll(stack, [
    networkPolicy('theirs-secret', 'secret-door'),
    idleDeployment('ours', 'web'),
    idleDeployment('theirs-secret', 'secret-app'),
  ]);
  await applyPolicy(stack, requireOwner('secret-rule', { namespaces: ['ours', 'theirs-secret'] }));
  const tenant = await tokenWith(stack, 'tenant', 'view', 'ours');
  const auditor = await tokenWith(stack, 'auditor', 'platform');
  await untilIndexed(stack, 'theirs-secret', 'ClusterPolicy', [
    { name: 'secret-rule/owner', affectedWorkloadCount: 1 },
  ]);

  await untilIndexed(
    stack,
    'ours',
    'NetworkPolicy',
    [{ name: 'open-door', detailLevel: 'full', ports: ['8443/TCP'] }],
    tenant,
  );
  const hidden = {
    name: 'redacted',
    detailLevel: 'summary',
    severity: 'Critical',
    affectedWorkloads: [{ name: 'web' }],
  };
  await untilIndexed(stack, 'ours', 'ClusterPolicy', [hidden], tenant);
  const said = async (path) => (await getFromConstraints(stack, path, tenant)).text();
  const everything = async () =>
    (
      await Promise.all(
        ['constraints?namespace=ours', 'constraints', 'capabilities', 'health'].map((path) => said(`/api/v1/${path}`)),
      )
    ).join();
  expect(await everything()).not.toMatch(/secret/);
  // The tenant's ServiceAccount also belongs where it lives.
  expect(JSON.parse(await said('/api/v1/capabilities'))).toMatchObject({ namespaceCount: 2, totalConstraints: 2 });
  const refusalOf = async (name) => (await said(`/api/v1/constraints?namespace=${name}`)).replaceAll(name, '');
  expect(await refusalOf('theirs-secret')).toContain('may not ask');
  expect(await refusalOf('theirs-secret')).toBe(await refusalOf('absent'));
  expect((await getFromConstraints(stack, '/api/v1/constraints?namespace=ours', auditor)).status).toBe(403);

  await stack.kube.create({
    apiVersion: OWN,
    kind: 'NotificationPolicy',
    metadata: { name: 'default' },
    spec: {
      developerScope: { maxDetailLevel: 'summary', contact: 'help@example.com' },
      platformAdminScope: {},
      platformAdminRoles: ['platform'],
    },
  });
  const [own] = await untilIndexed(
    stack,
    'ours',
    'NetworkPolicy',
    [{ name: 'open-door', detailLevel: 'summary', contact: 'help@example.com' }],
    tenant,
  );
  // A UID is random, and may have the port's digits in it.
  expect(JSON.stringify(own).replaceAll(door.metadata.uid, '')).not.toContain('8443');
  expect(await everything()).not.toMatch(/secret/);
  await untilIndexed(stack, 'ours', 'ClusterPolicy', [{ name: 'secret-rule/owner', detailLevel: 'full' }], auditor);
});
