import { describe, expect, test } from 'vitest';
import { celPolicyOf, compiled, named, resultsOf, rulesFor } from '../../test/cel-fixtures.ts';
import { cluster, object, POD } from '../../test/fixtures.ts';
import { compilePolicy, validateObject } from '../index.ts';

const policyOf = (spec, namespace?) => celPolicyOf('ValidatingPolicy', spec, namespace);
const checking = (expression, spec = {}) => policyOf({ validations: [{ expression }], ...spec });
const resultOf = (policy, options?) => resultsOf(policy, options)[0];
const BROKEN = 'object.spec.absent == 1';

describe('validations', () => {
  test('the first that is false decides, and its index is reported', () => {
    const validations = [{ expression: 'true' }, { expression: 'false', message: 'second' }, { expression: BROKEN }];
    expect(resultOf(policyOf({ validations }))).toMatchObject({
      status: 'fail',
      message: 'second',
      properties: { 'cel.validationIndex': '1' },
    });
  });

  test.each([
    [{}, 'CEL expression validation failed at index 0'],
    [{ message: 'fixed', messageExpression: '"about " + object.metadata.name' }, 'about web'],
    [
      { message: 'fixed', messageExpression: 'object.absent' },
      'failed to evaluate message expression: no such key: absent',
    ],
  ])('%j gives its message', (fields, message) => {
    expect(resultOf(policyOf({ validations: [{ expression: 'false', ...fields }] })).message).toBe(message);
  });

  test.each([
    [BROKEN, 'error: no such key: absent'],
    ['object.metadata.name', "error: type conversion error from 'string' to 'bool'"],
  ])('%s is an error, not a violation', (expression, message) => {
    expect(resultOf(checking(expression))).toMatchObject({ status: 'error', message });
  });

  test.each([
    ['its own name', [{ name: 'a', expression: "variables['a']" }]],
    ['a name that is given twice', ['1', 'variables.a + 1'].map((expression) => ({ name: 'a', expression }))],
  ])('a variable that reaches itself through %s is an error', (_, variables) => {
    expect(resultOf(checking('variables.a == 2', { variables })).message).toBe('error: variables.a depends on itself');
  });

  test('validations that each keep to the cost limit stop at their total', () => {
    const subject = object('Pod', 'team/web', { spec: { text: 'a'.repeat(9_000_000) } });
    const policyWith = (length) =>
      policyOf({ validations: Array(length).fill({ expression: "object.spec.text.startsWith('a')" }) });
    expect(resultOf(policyWith(11), { object: subject }).status).toBe('pass');
    expect(resultOf(policyWith(12), { object: subject }).message).toContain('cost limit exceeded');
  });

  test('audit annotations become properties, but for empty ones', () => {
    const auditAnnotations = [
      { key: 'who', valueExpression: 'string(object.metadata.name)' },
      { key: 'none', valueExpression: 'null' },
    ];
    expect(resultOf(checking('true', { auditAnnotations })).properties).toEqual({ who: 'web' });
  });

  test.each([
    [undefined, { deny: true, warn: false }],
    [['Audit'], { deny: false, warn: false }],
    [['Audit', 'Warn'], { deny: false, warn: true }],
  ])('validationActions %j', (validationActions, enforcement) => {
    expect(resultOf(checking('false', { validationActions })).enforcement).toEqual(enforcement);
  });
});

test.each([
  [['true', 'false'], 'Fail', 'skip'],
  [[BROKEN, 'false'], 'Fail', 'skip'],
  [[BROKEN, 'true'], 'Fail', 'error'],
  [[BROKEN, 'true'], 'Ignore', 'skip'],
  [['true'], 'Fail', 'fail'],
])('matchConditions %j under %s give %s', (conditions, failurePolicy, status) => {
  expect(resultOf(checking('false', { matchConditions: named(...conditions), failurePolicy })).status).toBe(status);
});

describe('what expressions see', () => {
  const OLD = object('Pod', 'team/old');
  const ALWAYS = { matchConstraints: rulesFor(['pods'], { operations: ['*'] }) };

  test.each([
    [
      undefined,
      'request.operation == "CREATE" && oldObject == {} && request.oldObject == null && request.uid == "" && request.resource.resource == "pods"',
    ],
    [{ operation: 'UPDATE', oldObject: OLD }, 'oldObject.metadata.name == "old" && request.object == object'],
    [
      { operation: 'DELETE' },
      'object != null && size(object) == 0 && oldObject.metadata.name == "web" && request.namespace == "team"',
    ],
    [
      { operation: 'CREATE', userInfo: { username: 'dev' } },
      'request.userInfo.username == "dev" && !has(oldObject.spec)',
    ],
  ])('for the request %j', (request, expression) => {
    expect(resultOf(checking(expression, ALWAYS), { request }).message).toBe('success');
  });

  test('a variable sees those before it, and one that is not used is not evaluated', () => {
    const variables = named('object.spec.priority', 'variables.n0 * 2', BROKEN, 'namespaceObject');
    const lookups = cluster();
    expect(resultOf(checking('variables.n1 == 6', { variables }), { lookups }).status).toBe('pass');
    expect(lookups.asked).toEqual([]);
  });

  test('a namespaced policy reads its own Namespace, once, though the answer is late', async () => {
    const lookups = cluster([object('Namespace', 'team', { metadata: { labels: { tier: 'gold' } } })], { slow: true });
    const expression = 'namespaceObject.metadata.labels.tier == "gold" && namespaceObject.metadata.name == "team"';
    const [result] = await resultsOf(policyOf({ validations: [{ expression }] }, 'team'), { lookups });
    expect([result.status, lookups.asked]).toEqual(['pass', ['get Namespace team']]);
  });

  test('a Namespace is its own namespaceObject, and a Node has none', () => {
    const policy = checking('namespaceObject == object', { matchConstraints: rulesFor(['*']) });
    const statusOf = (kind) => resultOf(policy, { object: object(kind, 'one') }).status;
    expect([statusOf('Namespace'), statusOf('Node')]).toEqual(['pass', 'fail']);
  });

  test('a failed lookup is no verdict, even where CEL would absorb an error', async () => {
    const lookups = { ...cluster(), get: () => Promise.reject(new Error('unreachable')) };
    await expect(resultsOf(checking('has(namespaceObject.spec) || true'), { lookups })).rejects.toThrow('unreachable');
  });

  test('reads are known beforehand', () => {
    const policy = checking('variables.n0 > 1 && request.userInfo.username != ""', {
      variables: named('object.spec.priority'),
    });
    expect(compiled(policy).rules[0].reads).toEqual({
      object: [['spec', 'priority']],
      request: [['userInfo', 'username']],
    });
  });
});

test('a JSON policy takes any payload, and needs no matchConstraints', () => {
  const policy = compiled(
    checking('object.stages.size() == 2', { matchConstraints: undefined, evaluation: { mode: 'JSON' } }),
  );
  const resource = { group: '', version: '', kind: '', plural: '', subresource: '' };
  const input = { resource, namespace: '', name: '', object: { stages: ['build'] } };
  const results = validateObject({ policy, rules: policy.rules }, input, { lookups: cluster(), exceptions: [] });
  expect([policy.mode, results.map(({ status }) => status)]).toEqual(['JSON', ['fail']]);
});

describe('autogen', () => {
  const template = { metadata: { labels: { app: 'web' } }, spec: POD.spec };
  const controller = (kind, namespace) => ({
    apiVersion: kind.endsWith('Job') ? 'batch/v1' : 'apps/v1',
    kind,
    metadata: { name: 'web', namespace },
    spec: kind === 'CronJob' ? { jobTemplate: { spec: { template } } } : { template },
  });

  test.each(['.namespace', '.?namespace.orValue("")', '["namespace"]', "[?'namespace'].value()"])(
    'object.metadata%s stays with the controller, and the rest goes to the template',
    (read) => {
      const policy = checking(
        `object.metadata${read} == "team" && object.metadata.labels.app == "web" && object.spec.priority == 3`,
      );
      for (const kind of ['Deployment', 'Job', 'CronJob']) {
        const statuses = (namespace) =>
          resultsOf(policy, { object: controller(kind, namespace) }).map(({ status }) => status);
        expect([statuses('team'), statuses('other')]).toEqual([['pass'], ['fail']]);
      }
    },
  );

  test('the status shows what runs, for the chosen controllers', () => {
    const autogen = { podControllers: { controllers: ['jobs', 'deployments'] } };
    const { configs } = compiled(checking('has(oldObject.spec.x)', { autogen })).autogen;
    expect(Object.keys(configs)).toEqual(['defaults']);
    expect(configs.defaults.targets.map(({ kind }) => kind)).toEqual(['Deployment', 'Job']);
    expect(configs.defaults.spec).toMatchObject({
      validations: [{ expression: 'has(oldObject.spec.template.spec.x)' }],
      matchConstraints: {
        resourceRules: [{ resources: ['deployments'] }, { apiGroups: ['batch'], resources: ['jobs'] }],
      },
    });
  });

  test.each([
    { autogen: { podControllers: { controllers: [] } } },
    { matchConstraints: rulesFor(['pods', 'services']) },
    { matchConstraints: rulesFor(['pods'], { resourceNames: ['web'] }) },
    { matchConstraints: { ...rulesFor(['pods']), objectSelector: { matchLabels: { app: 'web' } } } },
  ])('there is none with %j', (spec) => {
    expect(compiled(checking('true', spec)).rules).toHaveLength(1);
  });
});

test.each([
  [checking('object.spec.'), 'spec.validations[0].expression', 'Invalid value: "object.spec."'],
  [checking('1 + 1'), 'spec.validations[0].expression', 'must evaluate to bool'],
  [checking('true', { variables: named('variables.n1', '1') }), 'spec.variables[0].expression', 'n1'],
  [checking('request.user == ""'), 'spec.validations[0].expression', 'user'],
  [checking('true', { matchConstraints: {} }), 'spec.matchConstraints', 'at least one resource rule is required'],
  [checking('true', { evaluation: { mode: 'Envoy' } }), 'spec.evaluation.mode', 'Envoy is not supported'],
  [checking('true', { validationAction: ['Deny'] }), 'spec.validationAction', 'did you mean "validationActions"?'],
  [{ ...checking('true'), apiVersion: 'policies.kyverno.io/v2' }, 'apiVersion', 'is not served as'],
  [{ ...checking('true'), kind: 'SigningPolicy' }, 'kind', 'not a kind of policy that Reeve supports'],
])('refusal %# names the place and the cause, once', (policy, path, message) => {
  expect(compilePolicy(policy).problems).toEqual([{ path, message: expect.stringContaining(message) }]);
});
