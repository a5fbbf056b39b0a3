import { refOf } from '@reeve/api';
import { describe, expect } from 'vitest';
import { createAll, createForWarnings, eventually, patch, remove, untilPresent } from '../harness/cluster.ts';
import { configMap, configMapRef, namespace, trigger } from '../harness/objects.ts';
import { silentServer } from '../harness/own-service.ts';
import { applyPolicy, clusterPolicy, confinedTo, copyValue, labelledFor, setUpPolicy } from '../harness/policies.ts';
import { testOnStack } from '../harness/test-on-stack.ts';

const test = testOnStack();

const enforce = (validate, rule?) => ({ ...rule, validate: { failureAction: 'Enforce', ...validate } });
const needsValue = (value, message = `value must be ${value}`) => enforce({ message, pattern: { data: { value } } });
const sets = (data) => ({ mutate: { patchStrategicMerge: { data } } });
const refusalOf = (attempt) =>
  attempt.then(
    () => 'admitted',
    ({ message }) => message,
  );

function celPolicy(kind, name, spec, label = name) {
  const resourceRules = [{ apiGroups: [''], apiVersions: ['v1'], resources: ['configmaps'], operations: ['CREATE'] }];
  const matchConstraints = { resourceRules, objectSelector: { matchLabels: { trigger: label } } };
  return { apiVersion: 'policies.kyverno.io/v1', kind, metadata: { name }, spec: { matchConstraints, ...spec } };
}

async function setUp(stack, name, ...policies) {
  await stack.kube.create(namespace(name));
  await Promise.all(policies.map((policy) => applyPolicy(stack, policy)));
}

describe.concurrent('validation', () => {
  test('one answer lists every violation, each with its rule and path', async ({ stack }) => {
    const policies = ['c', 'a', 'b'].map((key) =>
      clusterPolicy(`three-${key}`, [
        enforce({ message: `set ${key}`, pattern: { data: { [key]: '?*' } } }, { match: labelledFor('three') }),
      ]),
    );
    await setUp(stack, 'three', ...policies);
    const listing = ['a', 'b', 'c'].map(
      (key) => `three-${key}:\n  rule-0: 'validation error: set ${key}. rule rule-0 failed at path /data/${key}/'\n`,
    );
    expect(await refusalOf(stack.kube.create(trigger('three', 'bad')))).toBe(
      'admission webhook "validate.reeve.svc-fail" denied the request: \n\n' +
        `resource ConfigMap/three/bad was blocked due to the following policies \n\n${listing.join('')}`,
    );
    await stack.kube.create({ ...trigger('three', 'good'), data: { a: '1', b: '1', c: '1' } });

    const labels = { policy_name: 'three-a', policy_validation_mode: 'enforce', resource_namespace: 'three' };
    for (const rule_result of ['pass', 'fail']) {
      expect(await stack.metric('admission', 'policy_results_total', { ...labels, rule_result })).toBe(1);
    }
    const denied = { resource_namespace: 'three', request_allowed: 'false' };
    expect(await stack.metric('admission', 'admission_requests_total', denied)).toBe(1);
    await eventually(async () => {
      const events = await stack.kube.list({ apiVersion: 'v1', kind: 'Event', namespace: 'default' });
      expect(events.map(({ message }) => message)).toContainEqual(
        expect.stringContaining('ConfigMap three/bad: [rule-0] fail (blocked); validation error: set a'),
      );
    });
  });

  test('CEL policies deny together, warn or only audit', async ({ stack }) => {
    const failing = (name, action, value) =>
      celPolicy(
        'ValidatingPolicy',
        name,
        {
          validationActions: [action],
          validations: [{ expression: `object.data.value != '${value}'`, message: `says ${name}` }],
        },
        'actions',
      );
    await setUp(
      stack,
      'actions',
      failing('deny-a', 'Deny', 'bad'),
      failing('deny-b', 'Deny', 'bad'),
      failing('warn', 'Warn', 'odd'),
      failing('audit', 'Audit', 'odd'),
    );
    expect(await refusalOf(stack.kube.create(trigger('actions', 'bad', 'bad')))).toContain(
      'Policy deny-a failed: says deny-a; Policy deny-b failed: says deny-b',
    );
    expect(await createForWarnings(stack, trigger('actions', 'odd', 'odd'))).toEqual([
      '299 - "Policy warn failed: says warn"',
    ]);
  });

  test('a refused object causes no background work', async ({ stack }) => {
    await setUpPolicy(stack, 'no-work', [needsValue('good'), copyValue()]);
    await expect(stack.kube.create(trigger('no-work', 'bad'))).rejects.toThrow('value must be good');
    await stack.kube.create(trigger('no-work', 'good', 'good'));
    await untilPresent(stack, configMapRef('no-work', 'good-out'));
    expect(stack.log('admission').match(/"policy":"kpol\/no-work".*"published"/g)).toHaveLength(1);
  });

  test('DELETE, CONNECT and subresources are reviewed', async ({ stack }) => {
    const forbid = (kind, operation) =>
      enforce(
        { message: `no ${operation} of ${kind}`, deny: {} },
        { match: { any: [{ resources: { kinds: [kind], namespaces: ['verbs'], operations: [operation] } }] } },
      );
    const rules = [forbid('ConfigMap', 'DELETE'), forbid('Pod/exec', 'CONNECT'), forbid('Pod/eviction', 'CREATE')];
    await setUpPolicy(stack, 'verbs', rules, { background: false });
    const { kube } = stack;
    await expect(remove(stack, await kube.create(trigger('verbs', 'kept')))).rejects.toThrow('no DELETE of ConfigMap');
    const metadata = { namespace: 'verbs', name: 'pod' };
    await eventually(() =>
      kube.create({ apiVersion: 'v1', kind: 'Pod', metadata, spec: { containers: [{ name: 'a', image: 'a' }] } }),
    );
    const post = (subresource, body?) =>
      kube.send({ method: 'POST', path: `/api/v1/namespaces/verbs/pods/pod/${subresource}`, body });
    await expect(post('exec?command=ls&stdout=true')).rejects.toThrow('no CONNECT of Pod/exec');
    await expect(post('eviction', { apiVersion: 'policy/v1', kind: 'Eviction', metadata })).rejects.toThrow(
      'no CREATE of Pod/eviction',
    );
  });

  test("a rule sees the user's roles, and an exception lifts it", async ({ stack }) => {
    const match = { any: [{ ...labelledFor('roles').any[0], clusterRoles: ['cluster-admin'] }] };
    await setUpPolicy(
      stack,
      'roles',
      [enforce({ message: 'not as {{ request.clusterRoles }}', deny: {} }, { match })],
      { background: false },
    );
    await expect(stack.kube.create(trigger('roles', 'one'))).rejects.toThrow(/not as \[.*cluster-admin/);
    const exception = (spec) => ({
      apiVersion: 'kyverno.io/v2',
      kind: 'PolicyException',
      metadata: { namespace: 'roles', name: 'lift' },
      spec,
    });
    const exceptions = [{ policyName: 'roles', ruleNames: ['rule-0'] }];
    const both = { ...labelledFor('roles'), all: labelledFor('roles').any };
    await expect(stack.kube.create(exception({ exceptions, match: both }))).rejects.toThrow(
      'validate-exception.reeve.svc',
    );
    await stack.kube.create(exception({ exceptions, match: labelledFor('roles') }));
    await eventually(() => stack.kube.create(trigger('roles', 'one')));
  });
});

describe.concurrent('mutation', () => {
  test('CEL policies run before classic ones, and each family by name', async ({ stack }) => {
    const appends = (name) =>
      clusterPolicy(name, [
        {
          match: labelledFor('order'),
          preconditions: {
            all: [{ key: `{{ contains(request.object.data.value, '${name}') }}`, operator: 'Equals', value: false }],
          },
          ...sets({ value: `{{ request.object.data.value }} ${name}` }),
        },
      ]);
    const expression = "Object{data: {'value': object.data.value + ' order-z'}}";
    const cel = celPolicy(
      'MutatingPolicy',
      'order-z',
      { mutations: [{ patchType: 'ApplyConfiguration', applyConfiguration: { expression } }] },
      'order',
    );
    await setUp(stack, 'order', appends('order-b'), appends('order-a'), cel);
    expect((await stack.kube.create(trigger('order', 'one'))).data).toEqual({ value: 'first order-z order-a order-b' });
  });

  test('braces in an object pass through a patch and a message unchanged', async ({ stack }) => {
    const value = '{{ word }} and {{ request.userInfo }}';
    const refusing = enforce(
      { message: 'saw {{ request.object.data.copy }}', deny: {} },
      { match: labelledFor('braces', 'ConfigMap', ['UPDATE']) },
    );
    await setUpPolicy(
      stack,
      'braces',
      [
        sets({ copy: '{{ request.object.data.value }}' }),
        { ...refusing, validate: { ...refusing.validate, allowExistingViolations: false } },
      ],
      { background: false },
    );
    const stored = await stack.kube.create(trigger('braces', 'one', value));
    expect(stored.data).toEqual({ value, copy: value });
    await expect(patch(stack, stored, { data: { more: '1' } })).rejects.toThrow(`saw ${value}`);
  });
});

describe.concurrent('lookups', () => {
  test('a service that never answers fails its own rules by their failurePolicy, and delays no other request', async ({
    stack,
    onTestFinished,
  }) => {
    const { server, port } = await silentServer();
    const sockets = [];
    server.on('connection', (socket) => sockets.push(socket));
    onTestFinished(() => void [server.close(), sockets.map((socket) => socket.destroy())]);
    const context = [{ name: 'answer', apiCall: { service: { url: `http://127.0.0.1:${port}/` } } }];
    const waiting = { context, ...needsValue('{{ answer }}', 'no') };
    // Conditions give each a webhook of its own.
    const spec = (failurePolicy) => ({
      webhookConfiguration: { failurePolicy, matchConditions: [{ name: 'all', expression: 'true' }] },
    });
    await Promise.all([
      setUpPolicy(stack, 'slow-fail', [waiting, needsValue('other')], spec('Fail')),
      setUpPolicy(stack, 'slow-ignore', [waiting], spec('Ignore')),
      setUpPolicy(stack, 'slow-audit', [{ ...waiting, validate: { ...waiting.validate, failureAction: 'Audit' } }]),
    ]);
    let settled = false;
    const slow = Promise.all([
      refusalOf(stack.kube.create(trigger('slow-fail', 'one'))),
      createForWarnings(stack, trigger('slow-ignore', 'one')),
    ]).finally(() => (settled = true));
    await eventually(() => expect(sockets).toHaveLength(2));
    await stack.kube.create(trigger('slow-audit', 'one'));
    expect(settled).toBe(false);
    const [refusal, warnings] = await slow;
    expect(refusal).toMatch(/rule-0: .*a lookup was not answered in time.*\n {2}rule-1: .*value must be other/);
    expect(warnings).toEqual([expect.stringMatching(/policy slow-ignore.rule-0: .*a lookup was not answered in time/)]);
  });

  test.for([
    ['watched', { kubernetesResource: { version: 'v1', resource: 'configmaps', namespace: 'watched' } }, '@'],
    ['polled', { apiCall: { urlPath: '/api/v1/namespaces/polled/configmaps', refreshInterval: '200ms' } }, 'items'],
  ])('a %s GlobalContextEntry follows the cluster', async ([name, source, list], { stack }) => {
    const projections = [{ name: 'values', jmesPath: `${list}[].data.value` }];
    const entry = {
      apiVersion: 'kyverno.io/v2',
      kind: 'GlobalContextEntry',
      metadata: { name },
      spec: { ...source, projections },
    };
    await expect(
      stack.kube.create({ ...entry, spec: { ...source, projections: [{ name: 'x', jmesPath: '[' }] } }),
    ).rejects.toThrow('spec.projections[0].jmesPath');
    await stack.kube.create(entry);
    const context = [{ name: 'taken', globalReference: { name: `${name}.values` } }];
    const conditions = [{ key: '{{ request.object.data.value }}', operator: 'AnyIn', value: '{{ taken }}' }];
    await setUpPolicy(stack, name, [
      enforce({ message: 'taken', deny: { conditions: { all: conditions } } }, { context }),
    ]);
    await untilPresent(stack, refOf(entry), { status: { conditions: [{ type: 'Ready', status: 'True' }] } });
    await stack.kube.create(trigger(name, 'one'));
    const dryRun = () => createForWarnings(stack, trigger(name, 'two'), '?dryRun=All');
    await eventually(() => expect(dryRun()).rejects.toThrow('taken'));
  });

  test('a namespaced policy sees, reads and changes its own namespace only', async ({ stack }) => {
    await createAll(
      stack,
      ['home', 'away'].map((name) => namespace(name)),
    );
    await createAll(
      stack,
      ['home', 'away'].map((name) => configMap(name, 'data', { value: `kept-${name}` })),
    );
    const from = '{{ request.object.data.value }}';
    const sources = {
      configmap: { configMap: { namespace: from, name: 'data' } },
      call: { apiCall: { urlPath: `/api/v1/namespaces/${from}/configmaps/data` } },
    };
    const classic = Object.entries(sources).map(([name, source]) =>
      clusterPolicy(name, [{ context: [{ name: 'found', ...source }], ...sets({ copy: '{{ found.data.value }}' }) }]),
    );
    // In a namespaced policy `resource.Get` takes no namespace, so the name is the only way left to try.
    const place = "object.data.value == 'home' ? 'data' : '../../away/configmaps/data'";
    const expression = `Object{data: {'copy': string(resource.Get('v1', 'configmaps', ${place}).data.value)}}`;
    const cel = celPolicy('NamespacedMutatingPolicy', 'cel', {
      mutations: [{ patchType: 'ApplyConfiguration', applyConfiguration: { expression } }],
    });
    const policies = [
      ...classic.map((policy) => confinedTo('home', policy)),
      { ...cel, metadata: { namespace: 'home', name: 'cel' } },
    ];
    for (const policy of policies) {
      await applyPolicy(stack, policy);
      const { name } = policy.metadata;
      const create = (at, value) => stack.kube.create(configMap(at, `${name}-${value}`, { value }, { trigger: name }));
      expect((await create('home', 'home')).data).toEqual({ value: 'home', copy: 'kept-home' });
      expect((await create('away', 'home')).data).toEqual({ value: 'home' });
      const refusal = await refusalOf(create('home', 'away'));
      expect(refusal).toContain('denied the request');
      expect(refusal).not.toContain('kept-away');
    }
  });
});

test("the ConfigMap's filters apply without a restart", async ({ stack }) => {
  await setUpPolicy(stack, 'filtered', [needsValue('good')]);
  const create = () => stack.kube.create(trigger('filtered', 'bad'));
  await expect(create()).rejects.toThrow('value must be good');
  await patch(stack, configMap('reeve', 'reeve'), { data: { resourceFilters: '[ConfigMap,filtered,*]' } });
  await eventually(create);
});

test('a policy whose writes the workers may not make is refused', async ({ stack }) => {
  const policy = clusterPolicy('unpermitted', [
    copyValue({ apiVersion: 'apps/v1', kind: 'Deployment', namespace: 'default' }),
  ]);
  await expect(stack.kube.create(policy)).rejects.toThrow(
    'reeve-background-controller requires permissions create for resource apps/v1/Deployment in namespace default',
  );
});
