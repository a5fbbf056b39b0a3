import { expect, test } from 'vitest';
import { cel, classic, denyWhen, object, settings, tested } from '../../test/fixtures.ts';

const resources = [settings('a', {}, { namespace: 'shop' }), settings('b', {}, { namespace: 'lab' })];
const A_FAILS = [
  { resources: ['a'], result: 'fail' },
  { resources: ['b'], result: 'pass' },
];

/** Expects that `policy` fails resource a and passes resource b. */
async function expectOnlyAToFail(policy: unknown, test: object, files = {}) {
  const all = { 'policy.yaml': policy, 'resources.yaml': resources, ...files };
  const { reasons, warnings } = await tested(all, { ...test, results: A_FAILS });
  expect([reasons, warnings]).toEqual([['Ok', 'Ok'], []]);
}

const ownNamespace = '{{ request.object.metadata.namespace }}';
const clusterOf = (spec: object) => ({ apiVersion: 'cli.kyverno.io/v1alpha1', kind: 'ClusterResource', spec });

test("a resource's values win over global ones, and stand in for a ConfigMap", () => {
  const context = [{ name: 'limits', configMap: { name: 'limits', namespace: 'ops' } }];
  const values = {
    globalValues: { 'limits.data.full': 'no' },
    policies: [{ name: 'p', resources: [{ name: 'a', values: { 'limits.data.full': 'yes' } }] }],
  };
  return expectOnlyAToFail(classic({ context, ...denyWhen('{{ limits.data.full }}', 'yes') }), { values });
});

test("a rule's values stand in for an API call", () => {
  const context = [{ name: 'closed', apiCall: { urlPath: '/api/v1/namespaces', jmesPath: 'items[0].metadata.name' } }];
  const policies = [{ name: 'p', rules: [{ name: 'r', values: { closed: 'shop' } }] }];
  const file = { apiVersion: 'cli.kyverno.io/v1alpha1', kind: 'Values', policies };
  const policy = classic({ context, ...denyWhen(ownNamespace, '{{ closed }}') });
  return expectOnlyAToFail(policy, { variables: 'values.yaml' }, { 'values.yaml': file });
});

test('API calls are answered from the cluster resources, with their selectors', () => {
  const urlPath = `/apis/example.com/v1/namespaces/${ownNamespace}/mice?labelSelector=size in (big,huge),!tame`;
  const context = [
    { name: 'count', apiCall: { urlPath: urlPath.replaceAll(/ (?=in|\()/g, '%20'), jmesPath: 'length(items)' } },
  ];
  const mouse = (name: string, namespace: string, labels: object) => ({
    ...object('Mouse', name, {}, { namespace, labels }),
    apiVersion: 'example.com/v1',
  });
  const mice = [
    mouse('x', 'shop', { size: 'big' }),
    mouse('y', 'lab', { size: 'small' }),
    mouse('z', 'lab', { size: 'huge', tame: 'yes' }),
  ];
  const spec = { group: 'example.com', names: { kind: 'Mouse', plural: 'mice' }, versions: [{ name: 'v1' }] };
  return expectOnlyAToFail(
    classic({ context, ...denyWhen('{{ count }}', 1) }),
    { clusterResources: ['cluster.yaml'] },
    {
      'cluster.yaml': clusterOf({ resources: mice, crds: ['crd.yaml'] }),
      'crd.yaml': { ...object('CustomResourceDefinition', 'mice', { spec }), apiVersion: 'apiextensions.k8s.io/v1' },
    },
  );
});

const apiCallResponses = ['shop', 'lab'].map((name) => ({
  url: `https://desk.example/${name}`,
  response: { body: { closed: name === 'shop' } },
}));

test('mocks answer the calls of a classic policy', () => {
  const context = [{ name: 'desk', apiCall: { service: { url: `https://desk.example/${ownNamespace}` } } }];
  return expectOnlyAToFail(classic({ context, ...denyWhen('{{ desk.closed }}', true) }), { apiCallResponses });
});

test.each(['closed', 'body.closed'])('mocks answer the calls of a CEL policy that reads %s', (field) => {
  const validations = [{ expression: `!http.Get('https://desk.example/' + object.metadata.namespace).${field}` }];
  return expectOnlyAToFail(cel('ValidatingPolicy', { validations }), { apiCallResponses });
});

test('a global entry has its projections', () => {
  const context = [{ name: 'closed', globalReference: { name: 'desks.first' } }];
  const globalContextEntries = [
    { name: 'desks', data: { closed: ['shop'] }, fieldPath: 'closed', projections: [{ name: 'first', path: '[0]' }] },
  ];
  return expectOnlyAToFail(classic({ context, ...denyWhen(ownNamespace, '{{ closed }}') }), { globalContextEntries });
});

test('a CEL policy finds the resources of the context file, and not those under test', () => {
  const validations = [
    { expression: "resource.List('v1', 'configmaps', object.metadata.namespace).items.size() == 0" },
  ];
  const context = { spec: { resources: [settings('other', {}, { namespace: 'shop' })] } };
  return expectOnlyAToFail(cel('ValidatingPolicy', { validations }), { context: 'c.yaml' }, { 'c.yaml': context });
});

test("namespaces' labels come from the values", () => {
  const validations = [{ expression: "namespaceObject.metadata.labels.open == 'true'" }];
  const values = {
    namespaceSelector: ['shop', 'lab'].map((name) => ({ name, labels: { open: true } })),
    namespaces: [{ metadata: { name: 'shop', labels: { open: 'false' } } }],
  };
  return expectOnlyAToFail(cel('ValidatingPolicy', { validations }), { values });
});

test('an admission policy runs with its binding and params', () => {
  const policy = cel('ValidatingAdmissionPolicy', {
    paramKind: { apiVersion: 'v1', kind: 'ConfigMap' },
    validations: [{ expression: 'object.metadata.namespace != params.data.closed' }],
  });
  const paramRef = { name: 'desks', namespace: 'ops', parameterNotFoundAction: 'Deny' };
  const binding = {
    ...policy,
    kind: `${policy.kind}Binding`,
    spec: { policyName: 'p', validationActions: ['Deny'], paramRef },
  };
  const params = settings('desks', { closed: 'shop' }, { namespace: 'ops' });
  return expectOnlyAToFail([policy, binding], { paramResources: ['params.yaml'] }, { 'params.yaml': params });
});

test('an admission policy that names no operation runs', () => {
  const resourceRules = [{ apiGroups: [''], apiVersions: ['v1'], resources: ['configmaps'] }];
  const validations = [{ expression: "object.metadata.name == 'b'" }];
  return expectOnlyAToFail(cel('ValidatingAdmissionPolicy', { matchConstraints: { resourceRules }, validations }), {});
});

test('of bindings that disagree the last is checked, and params are found in any namespace', async () => {
  const policy = cel('ValidatingAdmissionPolicy', {
    paramKind: { apiVersion: 'v1', kind: 'ConfigMap' },
    validations: [{ expression: "params.metadata.name == 'open'" }],
  });
  const bindings = ['shut', 'open'].map((name) => ({
    ...policy,
    kind: `${policy.kind}Binding`,
    metadata: { name },
    spec: { policyName: 'p', validationActions: ['Deny'], paramRef: { name, parameterNotFoundAction: 'Deny' } },
  }));
  const files = {
    'policy.yaml': [policy, ...bindings],
    'resources.yaml': resources[0],
    'params.yaml': [settings('shut'), settings('open')],
  };
  const { reasons, warnings } = await tested(files, { paramResources: ['params.yaml'], results: [{ result: 'pass' }] });
  expect([reasons, warnings]).toEqual([['Ok'], [expect.stringContaining('disagree on ConfigMap a')]]);
});

test('a deleting policy passes what it would delete', () => {
  const conditions = [{ name: 'lab', expression: "object.metadata.namespace == 'lab'" }];
  return expectOnlyAToFail(cel('DeletingPolicy', { schedule: '0 0 * * *', conditions }), {});
});

test('the user and the operation are those given', async () => {
  const match = { any: [{ resources: { kinds: ['ConfigMap'] }, clusterRoles: ['intern'] }] };
  const rule = { match, ...denyWhen('{{ request.operation }} {{ request.userInfo.username }}', 'DELETE kim') };
  const user = {
    apiVersion: 'cli.kyverno.io/v1alpha1',
    kind: 'UserInfo',
    clusterRoles: ['intern'],
    userInfo: { username: 'kim' },
  };
  const files = {
    'policy.yaml': classic(rule, { background: false }),
    'resources.yaml': settings('a'),
    'user.yaml': user,
  };
  const results = [{ result: 'pass' }, { operation: 'DELETE', result: 'fail' }];
  expect((await tested(files, { userinfo: 'user.yaml', results })).reasons).toEqual(['Ok', 'Ok']);
});

test('an exception skips its rule', async () => {
  const spec = {
    exceptions: [{ policyName: 'p', ruleNames: ['r'] }],
    match: { any: [{ resources: { kinds: ['ConfigMap'], names: ['b'] } }] },
  };
  const exception = { apiVersion: 'kyverno.io/v2', kind: 'PolicyException', metadata: { name: 'e' }, spec };
  const files = {
    'policy.yaml': classic({ validate: { deny: {} } }),
    'resources.yaml': resources,
    'e.yaml': exception,
  };
  const results = [A_FAILS[0]!, { resources: ['b'], result: 'skip' }];
  expect((await tested(files, { exceptions: ['e.yaml'], results })).reasons).toEqual(['Ok', 'Ok']);
});

test('a JSON payload is named by its file', async () => {
  const spec = {
    evaluation: { mode: 'JSON' },
    matchConstraints: undefined,
    validations: [{ expression: 'object.port > 1024' }],
  };
  const files = { 'policy.yaml': cel('ValidatingPolicy', spec), 'in/a.json': { port: 80 }, b: { port: 8080 } };
  const results = [{ resources: ['in/a.json'], result: 'fail' }, A_FAILS[1]!];
  expect((await tested(files, { jsonPayloads: ['./in/a.json', 'b'], results })).reasons).toEqual(['Ok', 'Ok']);
});

test('an older test file runs, with warnings', async () => {
  const files = { 'policy.yaml': classic(denyWhen(ownNamespace, 'shop')), 'resources.yaml': resources };
  const results = [{ resource: 'a', namespace: 'shop', status: 'fail', isValidatingpolicy: false }];
  const { reasons, warnings } = await tested(files, { apiVersion: undefined, kind: undefined, name: 'old', results });
  expect(reasons).toEqual(['Ok']);
  expect(warnings).toHaveLength(5);
  expect(warnings).toContain(
    'kyverno-test.yaml: uses an older format: in results, write resources in place of resource',
  );
});

test.each([
  [{ results: [{ result: 'passes' }] }, /results\[0\]\.result: /],
  [{ results: [{}] }, /results\[0\]\.result: a result is required/],
  [{ resorces: [], results: [] }, /resorces: unknown field.*resources/],
  [{ envoyPayloads: ['a.json'], results: [] }, /Envoy payloads are not supported/],
  [{ policies: ['gone.yaml'], results: A_FAILS }, /gone.yaml: no such file or directory/],
])('refuses a wrong test file %#', async (document, message) => {
  await expect(tested({}, document)).rejects.toThrow(message);
});

test('every number of a JSON payload is a double, and a YAML payload has integers', async () => {
  const validations = [{ expression: 'object.price * 1.5 == 15.0' }];
  const files = {
    'policy.yaml': cel('ValidatingPolicy', { evaluation: { mode: 'JSON' }, validations }),
    'order.json': { price: 10 },
    'order.yaml': 'price: 10',
  };
  const results = [
    { resources: ['order.json'], result: 'pass' },
    { resources: ['order.yaml'], result: 'error' },
  ];
  const { reasons } = await tested(files, { jsonPayloads: ['order.json', 'order.yaml'], results });
  expect(reasons).toEqual(['Ok', 'Ok']);
});

test.each([
  ['ValidatingPolicy', 'oldObject == {}'],
  ['ValidatingAdmissionPolicy', 'oldObject == null'],
])('on a CREATE, a %s finds that %s', async (kind, expression) => {
  const files = { 'policy.yaml': cel(kind, { validations: [{ expression }] }), 'resources.yaml': settings('a') };
  expect((await tested(files, { results: [{ result: 'pass' }] })).reasons).toEqual(['Ok']);
});

test('a DeletingPolicy without matchConstraints judges payloads and no resource', async () => {
  const conditions = [{ name: 'old', expression: 'object.?days.orValue(99) > 30' }];
  const files = {
    'policy.yaml': cel('DeletingPolicy', { matchConstraints: undefined, schedule: '0 0 * * *', conditions }),
    'resources.yaml': settings('a'),
    'old.json': { days: 31 },
    'new.json': { days: 1 },
  };
  const results = [
    { resources: ['old.json'], result: 'pass' },
    { resources: ['new.json'], result: 'fail' },
    { resources: ['a'], result: 'skip' },
  ];
  const { reasons, warnings } = await tested(files, { jsonPayloads: ['old.json', 'new.json'], results });
  expect(reasons).toEqual(['Ok', 'Ok', 'Excluded']);
  expect(warnings[0]).toMatch(/spec\.matchConstraints: Required value.*a cluster would refuse it/);
});

test('an exception that a cluster would refuse still excuses, with a warning', async () => {
  const match = { any: [{ resources: { names: ['b'] }, subjects: [{ kind: 'User', name: 'dev' }] }] };
  const files = {
    'policy.yaml': classic({ validate: { deny: {} } }),
    'resources.yaml': resources,
    'user.yaml': { apiVersion: 'cli.kyverno.io/v1alpha1', kind: 'UserInfo', userInfo: { username: 'dev' } },
    'exception.yaml': {
      ...object('PolicyException', 'e', { spec: { exceptions: [{ policyName: 'p', ruleNames: ['r'] }], match } }),
      apiVersion: 'kyverno.io/v2',
    },
  };
  const results = [
    { resources: ['a'], result: 'fail' },
    { resources: ['b'], result: 'skip' },
  ];
  const { reasons, warnings } = await tested(files, { exceptions: ['exception.yaml'], userinfo: 'user.yaml', results });
  expect([reasons, warnings]).toEqual([['Ok', 'Ok'], [expect.stringMatching(/user info.*a cluster would refuse it/)]]);
});
