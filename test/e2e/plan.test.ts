import { writeFile } from 'node:fs/promises';
import path from 'node:path';
import { refOf } from '@reeve/api';
import { describe, expect } from 'vitest';
import { startApiProxy } from '../harness/api-proxy.ts';
import { celPolicy, matching, NEXT_TO_TRIGGER, ON, template } from '../harness/cel-policies.ts';
import { createAll, eventually, remove, untilPresent } from '../harness/cluster.ts';
import { kubeconfigAs, run } from '../harness/commands.ts';
import { base64, CONFIG_MAP, configMap, namespace, SECRET, secret, secretRef, trigger } from '../harness/objects.ts';
import { grant } from '../harness/permissions.ts';
import { applyPolicy, clusterPolicy, copyValue, TRIGGER_NAME } from '../harness/policies.ts';
import { untilDrained } from '../harness/requests.ts';
import { REEVE } from '../harness/stack.ts';
import { testOnStack } from '../harness/test-on-stack.ts';

const test = testOnStack({ args: ['--empty', '--workers', '1'] }, (stack) => grant(stack, 'secrets'));

/** `policies` are given on standard input. */
function plan(stack, args, policies = [], kubeconfig = stack.file.kubeconfig) {
  const input = policies.map((policy) => JSON.stringify(policy)).join('\n---\n');
  const from = policies.length > 0 ? ['-f', '-'] : [];
  return run(process.execPath, [REEVE, 'plan', ...from, ...args], { env: { KUBECONFIG: kubeconfig }, input });
}

async function populate(stack, name, objects) {
  await stack.kube.create(namespace(name));
  await untilPresent(stack, { ...CONFIG_MAP, namespace: name, name: 'kube-root-ca.crt' });
  await createAll(stack, objects);
}

async function snapshot({ kube }, name) {
  const objects = await kube.list({ ...CONFIG_MAP, namespace: name });
  return new Map(objects.map((object) => [object.metadata.name, object]));
}

/** Each ConfigMap that differs in any way, worked out without any of the plan's code. */
function happened(before, after) {
  return [...new Set([...before.keys(), ...after.keys()])].sort().flatMap((name) => {
    const [was, is] = [before.get(name), after.get(name)];
    if (was?.metadata.resourceVersion === is?.metadata.resourceVersion) return [];
    return { name, action: !was ? 'create' : is ? 'change' : 'delete', before: was?.data, after: is?.data };
  });
}

/** Plans an edit, sees that this changed nothing, makes the edit, and sees that just what was planned happens. */
async function foresee(stack, policy, { deleting = false } = {}) {
  const { name } = policy.metadata;
  const ref = { kind: policy.kind, ...policy.metadata };
  const was = await stack.kube.get(refOf(policy));
  const stored = async () => (await stack.kube.get(refOf(policy)))?.spec;
  const before = await snapshot(stack, name);
  const ran = await (deleting
    ? plan(stack, ['--delete', policy.kind === 'ClusterPolicy' ? name : `gpol:${name}`, '-o', 'json'])
    : plan(stack, ['-o', 'json'], [policy]));
  expect(ran.code, ran.stdout + ran.stderr).toBe(0);
  expect([await snapshot(stack, name), await stored()]).toEqual([before, was?.spec]);

  const planned = JSON.parse(ran.stdout).changes.map(({ action, object, before, after }) => ({
    name: object.name,
    action,
    before: before?.data,
    after: after?.data,
  }));
  await (deleting ? remove(stack, policy) : applyPolicy(stack, policy));
  const { generation = 0 } = (await stack.kube.get(refOf(policy)))?.metadata ?? {};
  const action = deleting ? 'delete' : !was ? 'create' : generation > was.metadata.generation ? 'edit' : 'keep';
  expect(JSON.parse(ran.stdout).policies).toMatchObject([{ name, action }]);
  const compare = async () => expect(happened(before, await snapshot(stack, name))).toEqual(planned);
  await eventually(compare, 30_000);
  await untilDrained(stack, ref);
  await compare();
  return planned.map(({ action, name }) => `${action} ${name}`);
}

const FAMILIES = {
  // Of a classic rule, only `generate` may be edited.
  classic: (name, suffix, spared) => {
    const { generate } = copyValue({ data: { data: { value: `{{ element.data.value }}${suffix}` } } });
    const preconditions = { all: [{ key: TRIGGER_NAME, operator: 'NotEquals', value: spared }] };
    const foreach = [{ list: '[request.object]', preconditions, ...generate }];
    return clusterPolicy(name, [{ generate: { synchronize: true, generateExisting: true, foreach } }]);
  },
  cel: (name, suffix, spared) =>
    celPolicy('GeneratingPolicy', name, {
      evaluation: { synchronize: ON, generateExisting: ON },
      matchConditions: [{ name: 'spares', expression: `object.metadata.name != "${spared}"` }],
      generate: [template(NEXT_TO_TRIGGER, `object.data.value + "${suffix}"`)],
    }),
};

describe.concurrent('reeve plan', () => {
  test.for(Object.keys(FAMILIES))(
    'foresees what creating, editing and deleting a %s policy does',
    async (name, { stack }) => {
      const version = (suffix, spared) => FAMILIES[name](name, suffix, spared);
      await populate(
        stack,
        name,
        ['a', 'b', 'c'].map((each) => trigger(name, each, each)),
      );
      expect(await foresee(stack, version('-1', 'c'))).toEqual(['create a-out', 'create b-out']);
      expect(await foresee(stack, version('-1', 'c'))).toEqual([]);
      expect(await foresee(stack, version('-2', 'b'))).toEqual(['change a-out', 'delete b-out', 'create c-out']);
      expect(await foresee(stack, version('-2', 'b'), { deleting: true })).toEqual(['delete a-out', 'delete c-out']);
    },
  );

  test('plans a fan-out from the list of its triggers, and reads none again', async ({ stack, onTestFinished }) => {
    const name = 'listed';
    await populate(stack, name, [trigger(name, 'a'), trigger(name, 'b')]);
    const proxy = await startApiProxy(stack.file.apiServer, stack.stateDir);
    onTestFinished(() => proxy.close());
    const paths = [];
    proxy.interfere = ({ url }, _response, forward) => (paths.push(url), forward());
    const kubeconfig = await proxy.writeKubeconfig(name, stack.file.apiServer.token);
    const policy = clusterPolicy(name, [copyValue({ generateExisting: true })]);
    const { stdout } = await plan(stack, ['-o', 'json'], [policy], kubeconfig);
    expect(JSON.parse(stdout).changes.map(({ object }) => object.name)).toEqual(['a-out', 'b-out']);
    expect(paths.filter((url) => /\/configmaps\/[ab]$/.test(url))).toEqual([]);
  });

  test('foresees that an object that was there before is released, and that an older trigger gets nothing', async ({
    stack,
  }) => {
    const name = 'released';
    await populate(stack, name, [trigger(name, 'older'), configMap(name, 'a-out', { value: 'mine' })]);
    const policy = clusterPolicy(name, [copyValue({ synchronize: true })]);
    expect(await foresee(stack, policy)).toEqual([]);
    await stack.kube.create(trigger(name, 'a'));
    await untilDrained(stack, name);
    expect(await foresee(stack, policy, { deleting: true })).toEqual(['change a-out']);
  });

  test('foresees the sum of the patches that several triggers make to one target', async ({ stack }) => {
    const name = 'shared-target';
    await populate(stack, name, [trigger(name, 'a'), trigger(name, 'b'), configMap(name, 'target', { own: 'kept' })]);
    const mutate = {
      mutateExistingOnPolicyUpdate: true,
      targets: [{ ...CONFIG_MAP, namespace: name, name: 'target' }],
      patchStrategicMerge: { data: { [TRIGGER_NAME]: 'seen' } },
    };
    expect(await foresee(stack, clusterPolicy(name, [{ mutate }]))).toEqual(['change target']);
  });

  test("foresees a MutatingPolicy's patches", async ({ stack }) => {
    const name = 'patching';
    await populate(stack, name, [configMap(name, 'target', {}, { target: name }), configMap(name, 'other')]);
    const policy = celPolicy('MutatingPolicy', name, {
      evaluation: { mutateExisting: ON },
      targetMatchConstraints: matching('configmaps', { target: name }),
      mutations: [
        { patchType: 'ApplyConfiguration', applyConfiguration: { expression: 'Object{data: {"seen": "yes"}}' } },
      ],
    });
    expect(await foresee(stack, policy)).toEqual(['change target']);
  });

  test("prints no Secret's value, in a Secret or copied out of one, with or without the server's dry run", async ({
    stack,
  }) => {
    const name = 'secrets';
    const [old, fresh] = ['old-password', 'new-password'];
    await populate(stack, name, [
      trigger(name, 'a'),
      secret(name, 'source', { key: fresh }),
      secret(name, 'copy', { key: old }),
    ]);
    const always = { synchronize: true, generateExisting: true };
    const policy = clusterPolicy(name, [
      copyValue({ ...always, ...SECRET, name: 'copy', data: undefined, clone: { namespace: name, name: 'source' } }),
      copyValue({ ...always, ...SECRET, name: 'literal', data: { stringData: { pin: '739' } } }),
      {
        context: [{ name: 'source', apiCall: { urlPath: `/api/v1/namespaces/${name}/secrets/source` } }],
        ...copyValue({ ...always, data: { data: { url: 'https://me:{{ base64_decode(source.data.key) }}@host' } } }),
      },
    ]);
    const before = await stack.kube.list({ ...SECRET, namespace: name });
    const [text, json] = await Promise.all([
      plan(stack, [], [policy]),
      plan(stack, ['-o', 'json', '--server-dry-run'], [policy]),
    ]);
    expect([text.code, json.code], text.stdout + text.stderr + json.stdout + json.stderr).toEqual([0, 0]);
    for (const value of [old, fresh, '739'].flatMap((each) => [each, base64(each)]))
      expect(text.stdout + json.stdout).not.toContain(value);
    expect(text.stdout).toMatch(/- {2}key: .\[old secret\].\n +\+ {2}key: .\[new secret\]./);
    expect(text.stdout).toContain('https://me:[secret]@host');
    const literal = JSON.parse(json.stdout).changes.find(({ object }) => object.name === 'literal');
    expect(literal.after).toMatchObject({ type: 'Opaque', data: { pin: '[secret]' } });
    expect(await stack.kube.list({ ...SECRET, namespace: name })).toEqual(before);
    expect(await stack.kube.get(secretRef(name, 'literal'))).toBeUndefined();
  });

  test('lists the violations of both families, and says which are new, for someone who may only read', async ({
    stack,
  }) => {
    const name = 'violated';
    await populate(
      stack,
      name,
      ['good', 'bad', 'worse'].map((each) => trigger(name, each, each)),
    );
    const classic = (value, failureAction) =>
      clusterPolicy(name, [{ validate: { failureAction, message: 'mind the value', pattern: { data: { value } } } }]);
    const cel = celPolicy('ValidatingPolicy', name, {
      validationActions: ['Audit'],
      validations: [{ expression: 'object.data.value != "worse"', message: 'not that' }],
    });
    await applyPolicy(stack, classic('!worse', 'Audit'));
    const edited = [classic('good', 'Enforce'), cel];
    const { code, stdout, stderr } = await plan(
      stack,
      ['-o', 'json', '--fail-on', 'violations'],
      edited,
      await readerOf(stack, name),
    );
    expect(code, stdout + stderr).toBe(3);
    expect(JSON.parse(stdout).violations).toMatchObject([
      { policy: { kind: 'ClusterPolicy' }, object: { name: 'bad' }, enforced: true, isNew: true },
      { policy: { kind: 'ClusterPolicy' }, object: { name: 'worse' }, enforced: true, isNew: false },
      { policy: { kind: 'ValidatingPolicy' }, object: { name: 'worse' }, enforced: false, message: 'not that' },
    ]);
  });

  test('prints a plan from a file as text, and exits 1 for work that would fail', async ({ stack }) => {
    const name = 'printed';
    await populate(stack, name, [trigger(name, 'a', name), trigger(name, 'b', 'nowhere')]);
    const file = path.join(stack.stateDir, 'printed.json');
    await writeFile(
      file,
      JSON.stringify(
        clusterPolicy(name, [copyValue({ generateExisting: true, namespace: '{{ request.object.data.value }}' })]),
      ),
    );
    const { code, stdout } = await plan(stack, ['-f', file]);
    expect(stdout).toBe(`ClusterPolicy printed is new.

+ create ConfigMap printed/a-out (ClusterPolicy printed on ConfigMap printed/a)
    +apiVersion: v1
    +data:
    +  value: printed
    +kind: ConfigMap
    +metadata:
    +  name: a-out
    +  namespace: printed

Error: ClusterPolicy printed on ConfigMap printed/b: rule rule-0: ConfigMap nowhere/b-out: namespaces "nowhere" not found

Plan: 1 to create, 0 to change, 0 to delete; 0 violations, 1 error.
`);
    expect(code).toBe(1);
  });

  test('notes a matched kind or resource that the cluster does not serve', async ({ stack }) => {
    const rule = { match: { any: [{ resources: { kinds: ['Pods', 'Secret'] } }] }, validate: { deny: {} } };
    const resourceRules = [{ apiGroups: [''], apiVersions: ['v1'], operations: ['*'], resources: ['deployments'] }];
    const { stdout } = await plan(
      stack,
      ['-o', 'json'],
      [
        clusterPolicy('misspelt', [rule]),
        celPolicy('ValidatingPolicy', 'misspelt', {
          matchConstraints: { resourceRules },
          validations: [{ expression: 'false' }],
        }),
      ],
    );
    expect(JSON.parse(stdout).notes).toMatchObject([
      { policy: { kind: 'ClusterPolicy' }, message: 'it matches Pods, which the cluster does not serve' },
      { policy: { kind: 'ValidatingPolicy' }, message: 'it matches deployments, which the cluster does not serve' },
    ]);
  });

  test.for([
    ['give policies with -f', [], []],
    ['there is no ClusterPolicy absent', ['--delete', 'absent'], []],
    [
      'Reeve would refuse ClusterPolicy wrong: spec.rules[0]',
      [],
      [clusterPolicy('wrong', [copyValue({ name: '{{ f( }}' })])],
    ],
  ])('exits 2 and says: %s', async ([message, args, policies], { stack }) => {
    expect(await plan(stack, args, policies)).toMatchObject({
      code: 2,
      stdout: '',
      stderr: expect.stringContaining(message),
    });
  });
});

/** The kubeconfig of a ServiceAccount that may get and list, and nothing else. */
async function readerOf({ kube, file }, name) {
  const apiGroup = 'rbac.authorization.k8s.io';
  const rbac = { apiVersion: `${apiGroup}/v1`, metadata: { name } };
  await kube.create({ apiVersion: 'v1', kind: 'ServiceAccount', metadata: { namespace: name, name } });
  await kube.create({
    ...rbac,
    kind: 'ClusterRole',
    rules: [{ apiGroups: ['*'], resources: ['*'], verbs: ['get', 'list'] }],
  });
  const subjects = [{ kind: 'ServiceAccount', namespace: name, name }];
  await kube.create({
    ...rbac,
    kind: 'ClusterRoleBinding',
    roleRef: { apiGroup, kind: 'ClusterRole', name },
    subjects,
  });
  const path = `/api/v1/namespaces/${name}/serviceaccounts/${name}/token`;
  const { status } = await kube.send({ method: 'POST', path, body: { spec: {} } });
  return kubeconfigAs(file.kubeconfig, name, { token: status.token });
}
